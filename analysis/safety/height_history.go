package safety

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// HeightHistory contains all rows of a trace about one height, which has views only under PBFT. It uses no label,
// and uses the scenario's faulty validators only for the first line that Print writes.
type HeightHistory struct {
	Height  int64           `json:"height"`
	Views   []*ViewHistory  `json:"views"` // ascending
	Commits []*trace.Commit `json:"commits"`
	// CommitteeChange is the change that the height's block carries, or nil if it carries none.
	CommitteeChange *trace.CommitteeChange `json:"change"`

	config     CheckerConfig
	committees *committeeHistory
	// startTime is the time of the first commit of the previous height, or 0 for height 1.
	startTime units.Time
}

// ViewHistory contains the rows of one view of a height.
type ViewHistory struct {
	View     int64      `json:"view"`
	Proposer units.Node `json:"proposer"`
	// ViewChanges contains the validators' requests for this view.
	ViewChanges []*trace.ViewChange `json:"calls"`
	Proposals   []*trace.Proposal   `json:"proposals"`
	// Round is nil if the view never started, or was undecided at the end of the run.
	Round *trace.Round  `json:"round"`
	Votes []*trace.Vote `json:"votes"`
	// UncountedVotes contains the verdicts that were late, or all of them if Round is nil.
	UncountedVotes []*trace.UncountedVote     `json:"uncounted_votes"`
	Proofs         []*trace.EquivocationProof `json:"proofs"`
	Certificates   []*trace.Certificate       `json:"certificates"`
}

// newViewHistory returns the history of a view with no rows. Its slices are not nil, so they are encoded as [] and not as null.
func newViewHistory(view int64, proposer units.Node) *ViewHistory {
	return &ViewHistory{
		View:           view,
		Proposer:       proposer,
		ViewChanges:    []*trace.ViewChange{},
		Proposals:      []*trace.Proposal{},
		Votes:          []*trace.Vote{},
		UncountedVotes: []*trace.UncountedVote{},
		Proofs:         []*trace.EquivocationProof{},
		Certificates:   []*trace.Certificate{},
	}
}

// hasStarted reports whether the committee entered the view, as opposed to some validators only requesting it.
func (v *ViewHistory) hasStarted() bool {
	return v.View == 0 || v.Round != nil || len(v.Proposals) > 0 || len(v.Certificates) > 0
}

// ReadHeightHistory reads the history of height from a run directory. height must be between 1 and the first uncommitted height.
func ReadHeightHistory(directory string, config CheckerConfig, height int64) (*HeightHistory, error) {
	if len(config.Validators) == 0 {
		return nil, fmt.Errorf("%s has no committee: its protocol never commits", directory)
	}
	history := &HeightHistory{
		Height:     height,
		Views:      []*ViewHistory{},
		Commits:    []*trace.Commit{},
		config:     config,
		committees: newCommitteeHistory(&config),
		startTime:  units.Never,
	}

	// The committees are read first, because they determine each view's proposer.
	if err := trace.ForEachRow(directory, history.addCommitteeChange); err != nil {
		return nil, err
	}
	reader := &tableReader{directory: directory}
	if config.Protocol == nil {
		history.readViews(reader)
	}
	maxCommittedHeight := history.readCommits(reader)
	if reader.err != nil {
		return nil, reader.err
	}

	if height < 1 || height > maxCommittedHeight+1 {
		return nil, fmt.Errorf("%s has no height %d: it reached the heights 1 to %d", directory, height, maxCommittedHeight+1)
	}
	if height == 1 {
		history.startTime = 0
	}
	if commitCount := len(history.Commits); commitCount > 0 {
		history.config.removeUnstartedAttacks(history.Commits[commitCount-1].At + 1)
	}
	return history, nil
}

// addCommitteeChange records a change at any height. A change that applies from the next height is carried by this height's block.
func (h *HeightHistory) addCommitteeChange(change *trace.CommitteeChange) {
	firstReport := h.committees.getOrAddCommittee(change).change
	if change.Height == h.Height+1 {
		h.CommitteeChange = firstReport
	}
}

// readViews sets h.Views to view 0 and every other view of h.Height that has a row.
func (h *HeightHistory) readViews(reader *tableReader) {
	viewsByNumber := map[int64]*ViewHistory{}
	getOrAddView := func(number int64) *ViewHistory {
		if viewsByNumber[number] == nil {
			viewsByNumber[number] = newViewHistory(number, h.committees.findProposer(h.Height, number))
		}
		return viewsByNumber[number]
	}
	getOrAddView(0)

	reader.readRows(func(row *trace.ViewChange) {
		if row.Height == h.Height {
			view := getOrAddView(row.View)
			view.ViewChanges = append(view.ViewChanges, row)
		}
	})
	reader.readRows(func(row *trace.Proposal) {
		if row.Height == h.Height {
			view := getOrAddView(row.View)
			view.Proposals = append(view.Proposals, row)
		}
	})
	reader.readRows(func(row *trace.EquivocationProof) {
		if row.Height == h.Height {
			view := getOrAddView(row.View)
			view.Proofs = append(view.Proofs, row)
		}
	})
	reader.readRows(func(row *trace.Certificate) {
		if row.Height == h.Height {
			view := getOrAddView(row.View)
			view.Certificates = append(view.Certificates, row)
		}
	})

	// A run of an earlier release has no such table.
	err := trace.ForEachRow(reader.directory, func(row *trace.UncountedVote) {
		if row.Height == h.Height {
			view := getOrAddView(row.View)
			view.UncountedVotes = append(view.UncountedVotes, row)
		}
	})
	if !errors.Is(err, fs.ErrNotExist) {
		reader.err = errors.Join(reader.err, err)
	}

	// A vote has no height or view, only the number of its round.
	viewsByRound := map[int64]*ViewHistory{}
	reader.readRows(func(row *trace.Round) {
		if row.Height == h.Height {
			view := getOrAddView(row.View)
			view.Round = row
			viewsByRound[row.Round] = view
		}
	})
	reader.readRows(func(row *trace.Vote) {
		if view := viewsByRound[row.Round]; view != nil {
			view.Votes = append(view.Votes, row)
		}
	})

	for _, number := range slices.Sorted(maps.Keys(viewsByNumber)) {
		h.Views = append(h.Views, viewsByNumber[number])
	}
}

// readCommits sets h.Commits and h.startTime, and returns the maximum height that any validator committed.
func (h *HeightHistory) readCommits(reader *tableReader) (maxCommittedHeight int64) {
	reader.readRows(func(commit *trace.Commit) {
		maxCommittedHeight = max(maxCommittedHeight, commit.Height)
		switch commit.Height {
		case h.Height:
			h.Commits = append(h.Commits, commit)
		case h.Height - 1:
			h.startTime = min(h.startTime, commit.At)
		}
	})
	return maxCommittedHeight
}
