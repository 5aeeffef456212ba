// Package actionlog reads and writes the actions that an outside agent selected in an episode, so that a run can replay them.
//
// A file is JSONL, with one row for each decision, such as {"position":12,"action":"keep"}.
package actionlog
