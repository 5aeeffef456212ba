package netem

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/wavetank/wavetank/topologies"
)

// UnusedProperty is a link property, such as bandwidth, that an input file specifies and the emulation ignores.
// Without a report of these, a file from Shadow would appear to be applied in full.
type UnusedProperty struct {
	// Key is the scenario key, relative to network, whose value is used instead.
	Key string
	// AlternativeKey, if not empty, is another key that the scenario may set instead.
	AlternativeKey string
	// Note is a message for the user that names the file, the property and the value used.
	Note string
}

// findUnusedProperties returns the unused properties of the topology's map, which may be nil, and of the file that delays come from.
func (c Config) findUnusedProperties(topologyMap *topologies.Map, delays Delays) []UnusedProperty {
	var unused []UnusedProperty
	addProperty := func(source, description, key string, usedValue any) {
		note := fmt.Sprintf("the %s in %s is not used; the links use network.%s: %v", description, filepath.Base(source), key, usedValue)
		unused = append(unused, UnusedProperty{Key: key, Note: note})
	}
	addNodeRates := func(source string, sites []topologies.Site, key string, rates NodeRates, getRate func(topologies.Site) string) {
		if !rates.IsFromFile && slices.ContainsFunc(sites, func(site topologies.Site) bool { return getRate(site) != "" }) {
			note := fmt.Sprintf("the %ss in %s are not used; network.%[1]s: file uses them", key, filepath.Base(source))
			unused = append(unused, UnusedProperty{Key: key, AlternativeKey: "bandwidth", Note: note})
		}
	}
	addFile := func(source string, sites []topologies.Site, properties topologies.LinkProperties, jitterSigma *float64) {
		addNodeRates(source, sites, "uplink", c.Uplink, getSiteUplink)
		addNodeRates(source, sites, "downlink", c.Downlink, getSiteDownlink)
		if properties.Bandwidth != "" {
			addProperty(source, "bandwidth", "bandwidth", c.Bandwidth)
		}
		if properties.Loss != "" {
			addProperty(source, "packet loss", "loss", c.Loss)
			unused[len(unused)-1].AlternativeKey = "packet_loss"
		}
		if properties.Jitter != "" && jitterSigma != nil {
			addProperty(source, "jitter", "latency.jitter", *jitterSigma)
		}
	}

	if description := describeUnusedDelays(topologyMap, delays.Map); description != "" {
		addProperty(topologyMap.Source, description, "latency.kind", c.Latency.Kind)
	}
	if topologyMap != nil && topologyMap != delays.Map {
		addFile(topologyMap.Source, topologyMap.Sites, topologyMap.Properties, nil)
	}

	switch latency := c.Latency.Value.(type) {
	case *LinksLatency:
		addFile(delays.Map.Source, delays.Map.Sites, delays.Map.Properties, &latency.JitterSigma)
	case *MatrixLatency:
		addFile(delays.matrix.Source, delays.matrix.Sites, delays.matrix.Properties, &latency.JitterSigma)
	default:
		if delays.Map != nil {
			addFile(delays.Map.Source, delays.Map.Sites, delays.Map.Properties, nil)
		}
	}
	return unused
}

// describeUnusedDelays names the delays or weights of topologyMap that the latency model replaces, or returns "".
// latencyMap is the map from which that model takes its delays. Either map may be nil.
func describeUnusedDelays(topologyMap, latencyMap *topologies.Map) string {
	switch {
	case topologyMap == nil, topologyMap == latencyMap && topologyMap.HasDelays:
		return ""
	case topologyMap.Properties.Weight != "" && topologyMap.HasDelays:
		return "latency or weight"
	case topologyMap.Properties.Weight != "":
		return fmt.Sprintf("edge attribute %.40q", topologyMap.Properties.Weight)
	case topologyMap.HasDelays:
		return "latency"
	}
	return ""
}
