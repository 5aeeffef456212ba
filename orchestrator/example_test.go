package orchestrator_test

import (
	"context"
	"fmt"
	"log"

	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
)

func ExampleStartRun() {
	source, err := scenario.Parse("example.yaml", []byte("{duration: 30m, nodes: 4}"))
	if err != nil {
		log.Fatal(err)
	}
	s, err := source.Resolve()
	if err != nil {
		log.Fatal(err)
	}

	execution, err := orchestrator.StartRun(context.Background(), s, orchestrator.Options{Engine: memory.NewLauncher()})
	if err != nil {
		log.Fatal(err)
	}
	defer execution.Close()

	for !execution.IsDone() {
		execution.StepPeriod()
		fmt.Println(execution.Progress().Now)
	}
	fmt.Println(execution.Finish().Status)
	// Output:
	// 10m
	// 20m
	// 30m
	// passed
}
