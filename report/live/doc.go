// Package live serves the live page and the Prometheus metrics of a run in progress.
//
// The run never blocks on an HTTP client. It passes its rows to the collector only if the collector's mutex is free,
// and otherwise buffers them until the next period. No data flows from the server to the run.
//
// The endpoints are:
//
//   - /: the current page, which is the final report once the run has ended
//   - /events: a stream of server-sent events, each of which contains a complete page
//   - /live.js: the script that replaces the displayed page with each page from /events
//   - /metrics: the Prometheus metrics
package live
