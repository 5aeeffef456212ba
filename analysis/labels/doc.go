// Package labels owns the ground truth of each vote and each block of a stored run. It joins the run's tables with its labels and
// its attack intervals, so nothing that it returns may reach an agent.
package labels
