package topologies

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// attributeRole is the meaning of an attribute or a column.
type attributeRole int

const (
	roleUnknown attributeRole = iota
	roleID
	roleSource
	roleTarget
	roleDirected
	roleLabel
	roleName
	roleLatitude
	roleLongitude
	roleShare
	roleDelayUnit
	roleLatency
	roleDelay
	roleRoundTrip
	roleUplink
	roleDownlink
	// A run does not use the values of the remaining roles.
	roleUnreadDelay
	roleWeight
	roleBandwidth
	roleLoss
	roleJitter
	roleCount
)

// roleByName has the roles of the normalized names that match exactly. The names of delays may also end in a unit.
var roleByName = map[string]attributeRole{
	"id": roleID, "source": roleSource, "target": roleTarget, "directed": roleDirected, "label": roleLabel, "name": roleName,
	"latitude": roleLatitude, "lat": roleLatitude, "share": roleShare,
	"longitude": roleLongitude, "lon": roleLongitude, "lng": roleLongitude, "long": roleLongitude,
	"latency": roleLatency, "one_way_latency": roleLatency, "delay": roleDelay, "one_way_delay": roleDelay,
	"rtt": roleRoundTrip, "ping": roleRoundTrip, "round_trip": roleRoundTrip, "round_trip_time": roleRoundTrip,
}

// delayNamePattern captures the quantity and the unit in a name such as latency_in_usec, or igraph's latencyus.
// The s in "delays" is a plural, so the symbol for seconds must follow a separator.
var delayNamePattern = regexp.MustCompile(`^(.*(?:latency|delay|rtt|ping|trip|time))(?:[_/]+(?:in_)?(\pL+)|(\pL\pL+))$`)

// nodeRatePattern captures the direction and the unit in a name such as Shadow's host_bandwidth_up or SimBlock's upload_bps.
var nodeRatePattern = regexp.MustCompile(`(?i)^(?:(?:host_?)?bandwidth_?(up|down)|(up|down)(?:load|link))[ _(]*([kmg]?(?:bps|bit))?\)?$`)

// rolePatterns has the roles of the other names, in order of precedence.
var rolePatterns = []struct {
	role    attributeRole
	pattern *regexp.Regexp
}{
	{roleDelayUnit, regexp.MustCompile(`^(time_?|latency_?|delay_?|rtt_?)?units?$|^units?_(of_)?(latency|delay)$`)},
	{roleJitter, regexp.MustCompile(`jitter`)},
	{roleLoss, regexp.MustCompile(`(^|_|packet)loss`)},
	// The Topology Zoo writes LinkSpeedRaw.
	{roleBandwidth, regexp.MustCompile(`bandwidth|capacity|throughput|^linkspeedraw$|` +
		`(^|_)(bw|(up|down)(load|link)|[kmg]?(bps|bit))(_|/|$)`)},
	// Only known affixes may surround rtt, ping and owd: igraph removes the underscores from names, but "starttime" contains rtt too.
	{roleUnreadDelay, regexp.MustCompile(`latenc|delay([^e]|$)|round_?trip|(^|[^a-z])ms$|` +
		`(^|[^a-z])(avg|mean|median|min|max|s)?(rtt|ping|owd)s?(avg|mean|median|min|max|time)?([mun]?s(ec)?)?([^a-z]|$)`)},
	{roleWeight, regexp.MustCompile(`(^|_)(weight|cost|metric|value|length|dist|distance|rel|relationship)(_|$)`)},
}

// attribute is the meaning of the name of an attribute or a column.
type attribute struct {
	name string
	role attributeRole
	// unitSymbol is the unit in the name of a delay or of a node's rate, or "".
	unitSymbol string
}

// normalizeName converts text to lowercase words joined by underscores. For example, "Latency (ms)" becomes latency_ms.
func normalizeName(text string) string { return foldText(text, " \n_-()[]") }

// foldText converts text to lowercase in Unicode normalization form KC, and joins the words between separators with underscores.
func foldText(text, separators string) string {
	isSeparator := func(r rune) bool { return strings.ContainsRune(separators, r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), isSeparator), "_")
}

// classifyAttribute returns the meaning of a name.
func classifyAttribute(text string) attribute {
	result := attribute{name: normalizeName(text)}
	if match := nodeRatePattern.FindStringSubmatch(text); match != nil {
		result.role, result.unitSymbol = roleDownlink, match[3]
		if strings.EqualFold(match[1]+match[2], "up") {
			result.role = roleUplink
		}
		return result
	}

	quantity := result.name
	if match := delayNamePattern.FindStringSubmatch(result.name); match != nil && findUnitSymbol(match[2]+match[3]) != "" {
		quantity, result.unitSymbol = match[1], findUnitSymbol(match[2]+match[3])
	}
	result.role = roleByName[quantity]
	for _, candidate := range rolePatterns {
		if result.role == roleUnknown && candidate.pattern.MatchString(result.name) {
			result.role = candidate.role
		}
	}
	return result
}

// attributeSet has the attributes of a node, an edge or a graph, by role. For a role whose values a run does not use,
// it has the name of an attribute whose value is significant.
type attributeSet [roleCount]string

// netemOptionPattern captures an option of a tc-netem command, with its value.
var netemOptionPattern = regexp.MustCompile(`\b(delay|loss|rate) +(?:random +)?(\S+)`)

// record stores the value of an attribute, with the unit in the attribute's name. It discards NaN, which igraph and NetworkX
// write for a missing value.
func (s *attributeSet) record(key attribute, value string) {
	value = strings.TrimSpace(value)
	switch {
	case value == "" || (strings.EqualFold(value, "nan") && key.role >= roleLatitude):
	case key.role == roleDelayUnit:
		s[key.role] = cmp.Or(findUnitSymbol(value), s[key.role]) // Any other value is the unit of another quantity.
	case key.role == roleUnknown && strings.Contains(key.name+value, "netem"):
		for _, match := range netemOptionPattern.FindAllStringSubmatch(value, maxAttributeCount) {
			role := map[string]attributeRole{"delay": roleUnreadDelay, "loss": roleLoss, "rate": roleBandwidth}[match[1]]
			s.record(attribute{name: key.name, role: role}, match[2])
		}
	case key.role < roleUnreadDelay:
		s[key.role] = appendUnit(value, key.unitSymbol)
	case key.role == roleWeight || isPositiveQuantity(value):
		s[key.role] = key.name
	}
}

// hasDelay reports whether any attribute is a positive delay, or appears to be one.
func (s *attributeSet) hasDelay() bool {
	return s[roleUnreadDelay] != "" || isPositiveQuantity(s[roleLatency]) || isPositiveQuantity(s[roleDelay]) ||
		isPositiveQuantity(s[roleRoundTrip])
}

// isPositiveQuantity reports whether text, a number with any unit, is greater than zero. It does not parse the unit:
// it requires a nonzero digit, no leading minus sign, and a mantissa other than zero.
func isPositiveQuantity(text string) bool {
	digitIndex := strings.IndexAny(text, "123456789")
	return digitIndex >= 0 && text[0] != '-' && !strings.Contains(strings.ToLower(text[:digitIndex]), "0e")
}

// moveRatesTo stores the uplink and the downlink of a node in site, so that they do not count as the bandwidth of a link.
func (s *attributeSet) moveRatesTo(site *Site) {
	site.Uplink, site.Downlink = cmp.Or(site.Uplink, s[roleUplink]), cmp.Or(site.Downlink, s[roleDownlink])
	s[roleUplink], s[roleDownlink] = "", ""
}

// LinkProperties has, for each property that a file specifies and that a run cannot use, the name of one attribute that
// specifies it. The other fields are "". A scenario must set the network keys that replace these properties.
type LinkProperties struct {
	// Weight is a number on an edge that is not known to be a delay, such as a cost or a relationship code.
	Weight, Bandwidth, Loss, Jitter string
}

// merge adds the properties that attributes specifies, except for a weight, which only an edge has.
func (p *LinkProperties) merge(attributes *attributeSet) {
	p.Bandwidth = cmp.Or(p.Bandwidth, attributes[roleBandwidth], attributes[roleUplink], attributes[roleDownlink])
	p.Loss = cmp.Or(p.Loss, attributes[roleLoss])
	p.Jitter = cmp.Or(p.Jitter, attributes[roleJitter])
}
