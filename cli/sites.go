package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/units"
)

// siteListing is the JSON result of wavetank sites.
type siteListing struct {
	Sites []listedSite `json:"sites"`
}

// listedSite is one site of a [siteListing]. Each pointer is nil if the site's file lacks that value.
type listedSite struct {
	Name      string   `json:"name"`
	Latitude  *float64 `json:"latitude"`
	Longitude *float64 `json:"longitude"`
	// Share is the site's part of the total of the file's shares.
	Share *float64 `json:"share"`
	// Nodes is nil unless the sites are those of a scenario.
	Nodes []units.Node `json:"nodes,omitzero"`
}

// sitesFlags are the flags of wavetank sites.
type sitesFlags struct {
	scenarioFlags
	// sourceKind is the value of --as, or "" if the kind must be detected.
	sourceKind string
	format     tableFormat
}

func (a *app) newSitesCommand() *cobra.Command {
	var flags sitesFlags
	cmd := &cobra.Command{
		Use:   "sites MAP|FILE|SCENARIO",
		Short: "List the sites of a map or a matrix, and a scenario's nodes at each",
		Long: `Lists the sites of a bundled map (world, europe or usa), a graph file or a latency matrix, with their coordinates and shares.
For a scenario or a run directory, it also shows the nodes at each site.`,
		Example: `  wavetank sites world
  wavetank sites pings.csv --json
  wavetank sites my.yaml --seed 7`,
		Args: requireOneArgument("a bundled map, a graph or matrix file, a scenario or a run directory"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.executeSites(cmd.Context(), args[0], &flags) },
	}
	flags.addFlags(cmd)
	addFormatFlag(cmd, &flags.format)
	cmd.Flags().StringVar(&flags.sourceKind, "as", "", "read the file as this `kind`: graph, matrix or scenario")
	return cmd
}

func (a *app) executeSites(ctx context.Context, sourceName string, flags *sitesFlags) error {
	assignment, err := callInterruptibly(ctx, func() (netem.SiteAssignment, error) { return flags.loadSites(ctx, sourceName) })
	if err != nil {
		return err
	}
	listing := buildSiteListing(assignment)
	return a.printResultInFormat(flags.format, listing, func(w io.Writer) {
		writeTables(w, flags.format, []resultTable{listing.buildTable(sourceName)})
	})
}

func buildSiteListing(assignment netem.SiteAssignment) siteListing {
	totalShare := 0.0
	for _, site := range assignment.Sites {
		totalShare += site.Share
	}

	sites := make([]listedSite, len(assignment.Sites))
	for i, site := range assignment.Sites {
		sites[i].Name = site.Name
		sites[i].Latitude, sites[i].Longitude = orchestrator.ComputeSiteDegrees(site)
		if totalShare > 0 {
			sites[i].Share = new(site.Share / totalShare)
		}
		if assignment.IndexByNode != nil {
			sites[i].Nodes = []units.Node{}
		}
	}
	for node, siteIndex := range assignment.IndexByNode {
		sites[siteIndex].Nodes = append(sites[siteIndex].Nodes, units.Node(node))
	}
	return siteListing{Sites: sites}
}

// siteColumn is a column of the table of sites. formatCell returns "" for a site that has no value in it.
type siteColumn struct {
	name       string
	formatCell func(listedSite) string
}

var siteColumns = []siteColumn{
	{name: "site", formatCell: func(site listedSite) string { return site.Name }},
	{name: "latitude", formatCell: func(site listedSite) string { return formatDegrees(site.Latitude) }},
	{name: "longitude", formatCell: func(site listedSite) string { return formatDegrees(site.Longitude) }},
	{name: "share", formatCell: listedSite.formatShare},
	{name: "nodes", formatCell: listedSite.formatNodes},
}

// buildTable returns a table with a row for each site, and without the columns that would be empty.
func (l siteListing) buildTable(sourceName string) resultTable {
	table := resultTable{title: "Sites of " + sourceName, textColumnCount: 1, rows: make([][]tableCell, len(l.Sites))}
	for _, column := range siteColumns {
		hasValue := func(site listedSite) bool { return column.formatCell(site) != "" }
		if !slices.ContainsFunc(l.Sites, hasValue) {
			continue
		}
		table.header = append(table.header, column.name)
		for i, site := range l.Sites {
			table.rows[i] = append(table.rows[i], newTextCell(column.formatCell(site)))
		}
	}
	return table
}

func formatDegrees(degrees *float64) string {
	if degrees == nil {
		return ""
	}
	return strconv.FormatFloat(*degrees, 'f', -1, 64)
}

func (s listedSite) formatShare() string {
	if s.Share == nil {
		return ""
	}
	return fmt.Sprintf("%.1f%%", 100**s.Share)
}

// formatNodes returns the site's nodes in the syntax of a selection, so that they can be copied into a scenario.
func (s listedSite) formatNodes() string {
	if len(s.Nodes) == 0 {
		return ""
	}
	return units.SelectNodes(s.Nodes...).String()
}
