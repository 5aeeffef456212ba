package audit

import (
	"errors"
	"fmt"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/defenseagent/detect"
)

// Options are the parameters of an audit.
type Options struct {
	// WindowBlocks is the only window to use. 0 selects the live defense's 144 blocks, or the chain's retarget period if that is longer,
	// and also searches the longer windows that the list is long enough for.
	WindowBlocks int `json:"window"`
	// Theta is the detector score above which an operator is classified as switching.
	Theta float64 `json:"theta"`
	// Alpha is the false discovery rate.
	Alpha float64 `json:"alpha"`
	// MinAdvantage is the minimum advantage that is flagged, as a fraction. The advantage must also be significantly above half of it.
	// Differences in how pools set their timestamps can alone cause an apparent advantage of almost 1%.
	MinAdvantage float64 `json:"min_advantage"`
}

// DefaultOptions returns the default Theta and Alpha of the live defense, an automatic window, and a MinAdvantage of 2%.
func DefaultOptions() Options {
	defenseConfig := defenseagent.DefaultConfig()
	return Options{Theta: defenseConfig.Theta, Alpha: float64(defenseConfig.Alpha), MinAdvantage: 0.02}
}

// Validate returns an error for the first option that is out of range.
func (o Options) Validate() error {
	switch {
	case o.WindowBlocks != 0 && (o.WindowBlocks < detect.MinWindowBlocks || o.WindowBlocks > detect.MaxWindowBlocks):
		return fmt.Errorf("the window must be from %d to %d blocks, not %d", detect.MinWindowBlocks, detect.MaxWindowBlocks, o.WindowBlocks)
	case !(o.Theta >= defenseagent.MinTheta && o.Theta <= defenseagent.MaxTheta):
		return fmt.Errorf("theta must be from %g to %g, not %g", defenseagent.MinTheta, defenseagent.MaxTheta, o.Theta)
	case !(o.Alpha > 0 && o.Alpha <= defenseagent.MaxAlpha):
		return fmt.Errorf("alpha must be above 0%% and at most %g%%, not %g%%", 100*defenseagent.MaxAlpha, 100*o.Alpha)
	case !(o.MinAdvantage >= 0):
		return fmt.Errorf("the minimum advantage must be at least 0%%, not %g%%", 100*o.MinAdvantage)
	case o.MinAdvantage >= 1:
		return errors.New("the minimum advantage must be below 100%, and 1 without a percent sign means 100%; write one percent as 1%")
	}
	return nil
}
