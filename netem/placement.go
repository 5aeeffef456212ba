package netem

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

// Placement contains the scenario keys that assign any number of nodes to the sites of a map or a matrix.
type Placement struct {
	Sites      []string   `yaml:"sites,omitempty" help:"The sites of n0, n1 and so on, repeated as needed. Default: drawn in proportion to the sites' shares if the file has any, and otherwise all sites in file order."`
	LocalDelay units.Time `yaml:"local,omitempty" above:"0s" max:"1d" help:"The one-way delay within a site, if the file does not specify it. Default: 1ms."`
}

const defaultLocalDelay = units.Millisecond

func (p *Placement) resolveLocalDelay() units.Time { return cmp.Or(p.LocalDelay, defaultLocalDelay) }

// assignSites returns, for each node, the index of its site in sites.
func (p *Placement) assignSites(nodeCount int, sites []topologies.Site, seed int64) (siteIndexByNode []int, err error) {
	if len(p.Sites) > 0 {
		return p.assignListedSites(nodeCount, sites)
	}

	totalShare := 0.0
	for _, site := range sites {
		totalShare += site.Share
	}
	if totalShare > 0 {
		return sampleSitesByShare(nodeCount, sites, totalShare, seed), nil
	}

	siteIndexByNode = make([]int, nodeCount)
	for node := range siteIndexByNode {
		siteIndexByNode[node] = node % len(sites)
	}
	return siteIndexByNode, nil
}

// assignListedSites assigns the nodes round-robin to the sites that p.Sites names.
func (p *Placement) assignListedSites(nodeCount int, sites []topologies.Site) (siteIndexByNode []int, err error) {
	listedIndexes := make([]int, len(p.Sites))
	for i, name := range p.Sites {
		listedIndexes[i], err = findSiteIndex(sites, name)
		if err != nil {
			return nil, config.WrapKeyError(fmt.Sprint("sites.", i), err)
		}
	}

	siteIndexByNode = make([]int, nodeCount)
	for node := range siteIndexByNode {
		siteIndexByNode[node] = listedIndexes[node%len(listedIndexes)]
	}
	return siteIndexByNode, nil
}

// sampleSitesByShare assigns the nodes to sites at random, in proportion to the sites' shares. It uses systematic
// sampling (evenly spaced points with one random offset), so each site gets its share to within one node.
func sampleSitesByShare(nodeCount int, sites []topologies.Site, totalShare float64, seed int64) (siteIndexByNode []int) {
	random := keyed.New(seed, "sites").Stream()
	offset := random.Float()

	siteIndexByNode = make([]int, nodeCount)
	siteIndex := 0
	cumulativeShare := sites[0].Share
	for node := range siteIndexByNode {
		samplePoint := (float64(node) + offset) / float64(nodeCount) * totalShare
		for cumulativeShare < samplePoint && siteIndex+1 < len(sites) {
			siteIndex++
			cumulativeShare += sites[siteIndex].Share
		}
		siteIndexByNode[node] = siteIndex
	}

	keyed.Shuffle(random, siteIndexByNode)
	return siteIndexByNode
}

// listingRemedy ends each error about a site's name.
const listingRemedy = "`wavetank sites MAP|FILE` lists all sites"

// findSiteIndex returns the index of the site that name identifies, ignoring case. name is either a site's full
// name, or a sequence of complete words that occurs in exactly one name, such as us-east-1. Arbitrary
// substrings do not match, because US would then select Australia.
func findSiteIndex(sites []topologies.Site, name string) (int, error) {
	exactIndex := slices.IndexFunc(sites, func(site topologies.Site) bool { return strings.EqualFold(site.Name, name) })
	if exactIndex >= 0 {
		return exactIndex, nil
	}

	var matches []int
	words := normalizeSiteName(name)
	for i, site := range sites {
		if strings.Contains(normalizeSiteName(site.Name), words) {
			matches = append(matches, i)
		}
	}

	switch len(matches) {
	case 0:
		return 0, fmt.Errorf("no site is named %q; the first of the %d sites is %.60q, and %s", name, len(sites), sites[0].Name, listingRemedy)
	case 1:
		return matches[0], nil
	}
	return 0, fmt.Errorf("%q is ambiguous: it matches both %.60q and %.60q; %s",
		name, sites[matches[0]].Name, sites[matches[1]].Name, listingRemedy)
}

// normalizeSiteName returns the words of name in lower case, with a space before and after each, so that
// a substring search matches only complete words.
func normalizeSiteName(name string) string {
	isSeparator := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) }
	words := strings.FieldsFunc(strings.ToLower(name), isSeparator)
	return " " + strings.Join(words, " ") + " "
}
