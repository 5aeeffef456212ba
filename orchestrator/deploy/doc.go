// Package deploy owns the manifests that run a scenario in containers: a Compose file for Docker Compose or Swarm, and objects
// for Kubernetes. A manifest is plain YAML that the user may read and edit. It never contains the cluster secret.
//
// A [Job] describes the work. It is either one run, on an orchestrator and several workers, or one sweep, split into shards.
// Each orchestrator, worker and shard has its own container. Only the Kubernetes manifest supports a sweep.
package deploy
