package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/trace"
)

// inputsDirectory is the subdirectory in which Scenario.Save stores the copies of a scenario's input files.
const inputsDirectory = "inputs"

// MergeShards combines all the shards of a sweep in outputDirectory, which must be empty or absent, and returns that
// directory open. The caller must close it.
//
// Each of paths is either the directory of a shard or the parent of such directories. The shards are not modified.
func MergeShards(ctx context.Context, paths []string, outputDirectory string) (*Directory, error) {
	shardPaths, mergedManifest, err := validateAndSortShards(expandShardPaths(paths))
	if err != nil {
		return nil, err
	}
	for _, shardPath := range shardPaths {
		if err := withDirectory(shardPath, (*Directory).CheckComplete); err != nil {
			return nil, err
		}
	}

	merged, err := openForWriting(outputDirectory, mergedManifest, false)
	if err != nil {
		return nil, err
	}
	if err := merged.importAllShards(ctx, shardPaths); err != nil {
		err = fmt.Errorf("%w; remove the incomplete directory %s before you merge again", err, outputDirectory)
		return nil, merged.closeAfterError(err)
	}
	return merged, nil
}

// expandShardPaths replaces each of paths that has sweep directories as children with those children.
func expandShardPaths(paths []string) []string {
	var shardPaths []string
	for _, path := range paths {
		childPaths := listChildShards(path)
		if len(childPaths) == 0 {
			shardPaths = append(shardPaths, path)
		} else {
			shardPaths = append(shardPaths, childPaths...)
		}
	}
	return shardPaths
}

// listChildShards returns the sweep directories that are children of parentPath. If there are several, it omits any that
// contains a whole sweep, such as the output of an earlier merge.
func listChildShards(parentPath string) []string {
	manifestPaths, _ := fs.Glob(os.DirFS(parentPath), "*/"+ManifestFile) // only a malformed pattern is an error
	var childPaths []string
	for _, manifestPath := range manifestPaths {
		childPaths = append(childPaths, filepath.Join(parentPath, filepath.Dir(manifestPath)))
	}
	if len(childPaths) <= 1 {
		return childPaths
	}

	return slices.DeleteFunc(childPaths, func(childPath string) bool {
		manifest, err := readManifest(childPath)
		return err == nil && manifest.Shard == wholeSweep
	})
}

// validateAndSortShards verifies that shardPaths contains every shard of one sweep exactly once. It returns the paths by
// shard index, and the manifest of the whole sweep.
func validateAndSortShards(shardPaths []string) (pathByShard []string, merged Manifest, err error) {
	for i, path := range shardPaths {
		manifest, err := readManifest(path)
		if err != nil {
			return nil, Manifest{}, err
		}
		if i == 0 {
			merged = *manifest
			pathByShard = make([]string, manifest.Shard.Count)
		}

		if err := checkSameSweep(manifest, &merged); err != nil {
			return nil, Manifest{}, fmt.Errorf("%s does not belong with %s: %w", path, shardPaths[0], err)
		}
		if duplicatePath := pathByShard[manifest.Shard.Index]; duplicatePath != "" {
			return nil, Manifest{}, fmt.Errorf("%s and %s are both shard %s; specify only one", duplicatePath, path, manifest.Shard)
		}
		pathByShard[manifest.Shard.Index] = path
	}
	if err := checkNoShardMissing(pathByShard); err != nil {
		return nil, Manifest{}, err
	}

	merged.Shard = wholeSweep
	merged.Results = nil
	return pathByShard, merged, nil
}

// checkSameSweep returns an error unless shard and reference are the manifests of shards of the same sweep.
func checkSameSweep(shard, reference *Manifest) error {
	if err := shard.checkCompatible(reference); err != nil {
		return err
	}
	if shard.SeedCount != reference.SeedCount || shard.Shard.Count != reference.Shard.Count {
		return fmt.Errorf("it is one of %d shards on %d seeds, not one of %d shards on %d seeds",
			shard.Shard.Count, shard.SeedCount, reference.Shard.Count, reference.SeedCount)
	}
	return nil
}

func checkNoShardMissing(pathByShard []string) error {
	var missingIndexes []string
	for shardIndex, path := range pathByShard {
		if path == "" {
			missingIndexes = append(missingIndexes, strconv.Itoa(shardIndex))
		}
	}
	if len(missingIndexes) > 0 {
		return fmt.Errorf("of %d shards, numbered from 0, these are missing: %.200s", len(pathByShard), strings.Join(missingIndexes, ","))
	}
	return nil
}

// CheckComplete returns an error if a run of d's shard is missing.
func (d *Directory) CheckComplete() error {
	if missingCount := d.countMissingRuns(); missingCount > 0 {
		return fmt.Errorf("%s, shard %s, lacks %d runs; wait for it to finish, or complete it with --resume", d.Path, d.Shard, missingCount)
	}
	return nil
}

// importAllShards copies the shards at shardPaths into d, and finalizes d.
func (d *Directory) importAllShards(ctx context.Context, shardPaths []string) error {
	for _, shardPath := range shardPaths {
		err := withDirectory(shardPath, func(shard *Directory) error { return d.importShard(ctx, shard) })
		if err != nil {
			return err
		}
	}
	return d.finalizeSweep()
}

// importShard copies the records and run directories of shard into d. From shard 0 it also copies the scenario files,
// which are the same in every shard.
func (d *Directory) importShard(ctx context.Context, shard *Directory) error {
	if shard.Shard.Index == 0 {
		scenarioErr := copyFile(shard.Path, d.Path, trace.ScenarioFile)
		inputsErr := copySubdirectory(shard.Path, d.Path, inputsDirectory)
		if err := cmp.Or(scenarioErr, inputsErr); err != nil {
			return err
		}
	}

	return shard.ForEachRun(func(record RunRecord) error {
		record.RunDirectory = shard.findRunDirectory(record)
		if record.RunDirectory != "" {
			if err := copySubdirectory(shard.Path, d.Path, record.RunDirectory); err != nil {
				return err
			}
		}

		appendErr := d.appendRecord(record)
		return cmp.Or(context.Cause(ctx), appendErr)
	})
}

// copyFile copies the file at relativePath, if there is one, from sourceRoot to targetRoot.
func copyFile(sourceRoot, targetRoot, relativePath string) error {
	content, err := os.ReadFile(filepath.Join(sourceRoot, relativePath))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(targetRoot, relativePath), content, 0o666)
}

// copySubdirectory recursively copies the directory at relativePath, if there is one, from sourceRoot to targetRoot.
func copySubdirectory(sourceRoot, targetRoot, relativePath string) error {
	sourcePath := filepath.Join(sourceRoot, relativePath)
	if _, err := os.Lstat(sourcePath); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := os.CopyFS(filepath.Join(targetRoot, relativePath), os.DirFS(sourcePath)); err != nil {
		return fmt.Errorf("cannot copy %s: %w", sourcePath, err)
	}
	return nil
}
