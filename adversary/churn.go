package adversary

// HasHonestHashrate reports whether the nodes of attacker are known to mine with their whole share of the hashrate
// during the attack. Any other adversary sets its hashrate itself, as a fraction of its share.
func HasHonestHashrate(attacker Miner) bool {
	switch attacker.(type) {
	case *Selfish, *DoubleSpend, *Eclipse, *Timestamp:
		return true
	default:
		return false
	}
}
