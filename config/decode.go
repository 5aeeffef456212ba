package config

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/wavetank/wavetank/units"
)

// decodeValue decodes source, the node at path, into the addressable value target. tag is that of the enclosing struct field.
func (d *Decoder) decodeValue(source *node, path string, tag reflect.StructTag, target reflect.Value) {
	if path == "" || !source.hasOnlyRemovals() {
		d.positionByPath[path] = source.position
	}
	if d.IsFull() {
		return
	}
	if problem := source.scalarProblem; problem != nil && !allowsShorthand(tag) {
		d.addProblem(problem.position, problem.Key, "%s", problem.Message)
		return
	}
	if chooser, ok := assertPointer[Chooser](target); ok {
		if source.kind == yaml.ScalarNode && allowsShorthand(tag) {
			d.decodeShorthand(source, path, chooser)
		} else {
			d.decodeChoice(source, path, chooser)
		}
		return
	}
	if list, ok := findList(target); ok && source.kind == yaml.SequenceNode {
		d.decodeList(source, path, tag, list)
		return
	}
	if _, ok := assertPointer[Scalar](target); ok {
		d.decodeScalar(source, path, tag, target)
		return
	}

	switch target.Kind() {
	case reflect.Pointer:
		if target.IsNil() {
			target.Set(reflect.New(target.Type().Elem()))
		}
		d.decodeValue(source, path, tag, target.Elem())
	case reflect.Struct:
		expected := "keys such as " + listFields(target)[0].key + ", each with a colon and a space after it"
		if d.checkContainerKind(source, path, yaml.MappingNode, expected) {
			d.decodeSection(source, path, source.children, target)
		}
	case reflect.Slice:
		d.decodeList(source, path, tag, target)
	case reflect.Map:
		d.decodeMap(source, path, tag, target)
	default:
		d.decodeScalar(source, path, tag, target)
	}
}

// checkContainerKind reports whether source is null or of the given kind, and otherwise records a problem that describes what was expected.
func (d *Decoder) checkContainerKind(source *node, path string, kind yaml.Kind, expected string) bool {
	if source.kind == nullKind || source.kind == kind {
		return true
	}
	d.addProblem(source.position, path, "expected %s, found %s", expected, source.describeValue())
	return false
}

func (d *Decoder) decodeList(source *node, path string, tag reflect.StructTag, target reflect.Value) {
	if !d.checkContainerKind(source, path, yaml.SequenceNode, "a list, with a dash before each item") {
		return
	}
	target.Set(reflect.MakeSlice(target.Type(), len(source.children), len(source.children)))
	for i, item := range source.children {
		d.decodeValue(item, JoinKey(path, strconv.Itoa(i)), tag, target.Index(i))
	}
}

// decodeMap decodes a mapping whose keys are names that the user chooses.
func (d *Decoder) decodeMap(source *node, path string, tag reflect.StructTag, target reflect.Value) {
	if !d.checkContainerKind(source, path, yaml.MappingNode, "a name of your choice for each, as in {pool: {kind: wave}}") {
		return
	}
	target.Set(reflect.MakeMap(target.Type()))
	for _, entry := range d.removeDuplicateKeys(source.children, path) {
		if strings.EqualFold(entry.key, kindKey) && entry.kind == yaml.ScalarNode {
			d.addProblem(entry.position, path, "needs a name of your choice above each one's keys, as in {pool: {kind: %s}}",
				TruncateText(entry.text))
			return
		}
		entryPath := JoinKey(path, entry.key)
		if entry.isRemovalOfAbsentKey() {
			// Ignoring a misspelled name would leave the adversary in the run.
			d.addProblem(entry.position, entryPath,
				"there is no entry of that name to remove; to sweep with and without it, add it first, in the file or with --set")
			continue
		}
		element := newZeroValue(target.Type().Elem())
		d.decodeValue(entry, entryPath, tag, element)
		target.SetMapIndex(reflect.ValueOf(entry.key), element)
	}
}

// removeDuplicateKeys returns the first entry with each key, and records a problem for every later one.
func (d *Decoder) removeDuplicateKeys(entries []*node, path string) []*node {
	var unique []*node
	firstByKey := map[string]*node{}
	for _, entry := range entries {
		key := strings.ToLower(entry.key)
		if first := firstByKey[key]; first != nil {
			d.addProblem(entry.position, JoinKey(path, entry.key), "repeats the key on line %d; remove one", first.position.line)
			continue
		}
		firstByKey[key] = entry
		unique = append(unique, entry)
	}
	return unique
}

// decodeSection decodes entries, which are some of the children of mapping, into the struct target, and then validates it.
// otherKeys are the further keys that mapping may have, for use in suggestions.
func (d *Decoder) decodeSection(mapping *node, path string, entries []*node, target reflect.Value, otherKeys ...string) {
	fields := listFields(target)
	keys := listFieldKeys(fields)
	previousProblemCount := len(d.problems)

	for _, entry := range d.removeDuplicateKeys(entries, path) {
		if d.IsFull() {
			return
		}
		index := slices.Index(keys, strings.ToLower(entry.key))
		if index < 0 {
			suggestion := suggestKey(entry.key, slices.Concat(otherKeys, keys), d.target)
			d.addProblem(entry.position, JoinKey(path, TruncateText(entry.key)), "unknown key; %s", suggestion)
			continue
		}
		d.decodeField(entry, JoinKey(path, keys[index]), fields[index])
	}

	for _, f := range fields {
		fieldPath := JoinKey(path, f.key)
		if f.isRequired() && !d.IsKeySet(fieldPath) {
			d.addProblem(mapping.position, fieldPath, "is required. %s", f.tag.Get("help"))
		}
	}
	if checker, ok := assertPointer[Checker](target); ok && len(d.problems) == previousProblemCount && !d.IsFull() {
		d.AddKeyError(path, checker.Check())
	}
}

func (d *Decoder) decodeField(source *node, path string, target field) {
	if source.isRemovalOfAbsentKey() {
		return
	}
	if d.consensus != "" && !target.isUsedUnder(d.consensus, d.features) {
		d.addProblem(source.position, path, "does nothing under consensus %s; remove it, or set consensus to %s",
			d.consensus, strings.Join(splitTag(target.tag, "only"), " or "))
		return
	}
	d.decodeValue(source, path, target.tag, target.value)
}

func (d *Decoder) decodeChoice(source *node, path string, target Chooser) {
	kindNames := listKindNames(target)
	exampleKind := kindNames[0]
	if slices.Contains(kindNames, source.text) {
		exampleKind = source.text
	}
	if !d.checkContainerKind(source, path, yaml.MappingNode, "a mapping such as {kind: "+exampleKind+"}") {
		return
	}

	defaultKind, _ := target.SelectedKind()
	entries := d.removeDuplicateKeys(source.children, path)
	if index := source.findChild(kindKey); index >= 0 {
		kindEntry := source.children[index]
		if !d.decodeKind(kindEntry, JoinKey(path, kindKey), target) {
			return
		}
		entries = slices.DeleteFunc(entries, func(entry *node) bool { return entry == kindEntry })
	} else if defaultKind == "" {
		d.addProblem(source.position, path, "needs a kind; choose from %s", strings.Join(kindNames, ", "))
		return
	}

	entries = d.removeKeysOfOtherKinds(entries, path, target, defaultKind)
	selectedKind, section := target.SelectedKind()
	if len(listSectionKeys(section)) == 0 {
		entries = d.rejectKeysOfKeylessKind(entries, path, selectedKind)
	}
	d.decodeSection(source, path, entries, getPointee(section), kindKey)
}

// rejectKeysOfKeylessKind adds a problem for each of entries, under a kind that has no keys. It instead returns those that resemble
// kindKey, for which decodeSection has a better suggestion.
func (d *Decoder) rejectKeysOfKeylessKind(entries []*node, path, kindName string) (remaining []*node) {
	for _, entry := range entries {
		if strings.HasPrefix(entry.key, kindKey) || findSimilarName(entry.key, []string{kindKey}) != "" {
			remaining = append(remaining, entry)
		} else if !d.IsFull() {
			d.addProblem(entry.position, JoinKey(path, TruncateText(entry.key)), "unknown key; the kind %s has no keys", kindName)
		}
	}
	return remaining
}

// decodeKind selects the kind that source names, and reports whether it exists. The default kind keeps the values that target has.
func (d *Decoder) decodeKind(source *node, path string, target Chooser) bool {
	d.positionByPath[path] = source.position
	name := strings.ToLower(source.text)
	defaultKind, _ := target.SelectedKind()
	if name != "" && name == defaultKind {
		return true
	}
	isSelected := target.selectKind(name)
	if !isSelected {
		d.addProblem(source.position, path, "%s is not a kind; %s", source.describeValue(), SuggestName(source.text, listKindNames(target)))
	}
	return isSelected
}

// removeKeysOfOtherKinds returns entries without the keys that only other kinds than the selected one have. Each such key is
// a problem, unless it was written for a kind that an override has replaced since.
func (d *Decoder) removeKeysOfOtherKinds(entries []*node, path string, chooser Chooser, defaultKind string) []*node {
	selectedKind, section := chooser.SelectedKind()
	ownKeys := listSectionKeys(section)
	var remaining []*node
	for _, entry := range entries {
		key := strings.ToLower(entry.key)
		var ownerKinds []string
		if !slices.Contains(ownKeys, key) && !d.IsFull() {
			ownerKinds = findKindsWithKey(chooser, key)
		}
		if len(ownerKinds) == 0 {
			remaining = append(remaining, entry)
			continue
		}

		isOfReplacedKind := slices.ContainsFunc(entry.previousKinds, func(previous string) bool {
			return slices.Contains(ownerKinds, cmp.Or(strings.ToLower(previous), defaultKind))
		})
		if !isOfReplacedKind {
			d.addProblem(entry.position, JoinKey(path, key), "is not a key of kind %s (which has %s), but of %s",
				selectedKind, cmp.Or(strings.Join(ownKeys, ", "), "none"), strings.Join(ownerKinds, ", "))
		}
	}
	return remaining
}

func findKindsWithKey(chooser Chooser, key string) (kindNames []string) {
	for _, kind := range chooser.Kinds() {
		if slices.Contains(listSectionKeys(kind.New()), key) {
			kindNames = append(kindNames, kind.Name)
		}
	}
	return kindNames
}

func (d *Decoder) decodeScalar(source *node, path string, tag reflect.StructTag, target reflect.Value) {
	selection, isSelection := assertPointer[*units.Selection](target)
	text := source.text
	switch {
	case isSelection && source.kind == yaml.SequenceNode:
		text = joinListItems(source)
		if len(source.children) == 1 && !strings.HasPrefix(strings.ToLower(text), "n") {
			d.addProblem(source.position, path, "a list contains node names, such as [n3, n16-n18]; write a count without brackets")
			return
		}
	case source.kind != yaml.ScalarNode:
		d.addProblem(source.position, path, "expected a value, found %s. %s", source.describeValue(), tag.Get("help"))
		return
	}

	err := setScalar(target, text, tag)
	if err == nil && target.Type() == pathType {
		target.SetString(resolvePath(d.documentPath, text))
		err = checkRegularFile(target.String())
	}
	if err != nil {
		d.addProblem(source.position, path, "%v", err)
		return
	}

	if isSelection {
		// The problem is added first, because the decoder is full once the count exceeds the limit.
		if d.selectedNodeCount+len(selection.Nodes) > MaxSelectedNodes {
			d.addProblem(source.position, path, "the total of the nodes in all selections exceeds the limit of %d", MaxSelectedNodes)
		}
		d.selectedNodeCount += len(selection.Nodes)
	}
}

// joinListItems returns the texts of a list's items, separated by commas.
func joinListItems(list *node) string {
	texts := make([]string, len(list.children))
	for i, item := range list.children {
		texts[i] = item.text
	}
	return strings.Join(texts, ",")
}
