package rl

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
)

// checkpointMagic is the start of a checkpoint file. It is followed by the SHA-256 of the body, and then by the body, which is a
// gob-encoded checkpoint.
const checkpointMagic = "wavetank-checkpoint 1\n"

// checkpoint is the content of [CheckpointFile]. Gob matches fields by name, so the names of its fields at any depth are part of
// the file format.
type checkpoint struct {
	State learnerState
	// Notes contains [TrainingConfig.Notes], which must not change when training resumes.
	Notes map[string]string
}

func encodeCheckpoint(saved *checkpoint) ([]byte, error) {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(saved); err != nil {
		return nil, err
	}
	checksum := sha256.Sum256(body.Bytes())
	return slices.Concat([]byte(checkpointMagic), checksum[:], body.Bytes()), nil
}

// decodeCheckpoint reads file twice. The first pass streams it through the checksum, so that a corrupt file is rejected before
// any of its body is loaded into memory.
func decodeCheckpoint(file io.ReadSeeker) (*checkpoint, error) {
	header := make([]byte, len(checkpointMagic)+sha256.Size)
	_, err := io.ReadFull(file, header)
	expectedChecksum, hasMagic := bytes.CutPrefix(header, []byte(checkpointMagic))
	if err != nil || !hasMagic {
		return nil, errors.New("not a checkpoint that this build reads: restart training in an empty directory")
	}

	hasher := sha256.New()
	if _, err := io.Copy(hasher, file); err != nil {
		return nil, err
	}
	if !bytes.Equal(hasher.Sum(nil), expectedChecksum) {
		return nil, errors.New("the checkpoint is corrupt (checksum mismatch): restart training in an empty directory")
	}

	if _, err := file.Seek(int64(len(header)), io.SeekStart); err != nil {
		return nil, err
	}
	saved := &checkpoint{}
	if err := gob.NewDecoder(file).Decode(saved); err != nil {
		return nil, err
	}
	return saved, nil
}

// checkCompatibility returns an error that lists the differences between the checkpoint and config in task, settings and notes.
func (c *checkpoint) checkCompatibility(config *TrainingConfig) error {
	errs := []error{c.State.Task.CheckCompatibility(config.Task)}
	compareSetting := func(key string, saved, current any) {
		if !reflect.DeepEqual(saved, current) {
			errs = append(errs, fmt.Errorf("it was saved with %s %+v, not %+v: resume with the same settings", key, saved, current))
		}
	}

	currentSettings := reflect.ValueOf(config.Settings)
	for field, savedValue := range reflect.ValueOf(c.State.Settings).Fields() {
		currentValue := currentSettings.FieldByIndex(field.Index)
		compareSetting(field.Tag.Get("json"), savedValue.Interface(), currentValue.Interface())
	}

	noteKeys := slices.Collect(maps.Keys(c.Notes))
	noteKeys = slices.AppendSeq(noteKeys, maps.Keys(config.Notes))
	slices.Sort(noteKeys)
	for _, key := range slices.Compact(noteKeys) {
		const emptyNote = `""` // makes a missing or empty note visible in the message
		compareSetting(key, cmp.Or(c.Notes[key], emptyNote), cmp.Or(config.Notes[key], emptyNote))
	}
	return errors.Join(errs...)
}
