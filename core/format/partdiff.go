package format

import (
	"cmp"
	"hash/maphash"
)

// PartChange is a difference in one flat key of one part.
// That is the part of the later document or, if it has gone, of the earlier.
type PartChange struct {
	Part
	Change
}

// DiffParts is Diff for every value of every part. If a value's YAML tags have changed, Old and New start with them.
func DiffParts(before, after *Document) (changes []PartChange) {
	before, after = cmp.Or(before, &Document{}), cmp.Or(after, &Document{})
	old, next, none := before.flatParts(), after.flatParts(), &flatView{}
	add := func(in Part, from, to *flatView) {
		for _, change := range diffViews(from, to, before.tagged || after.tagged) {
			changes = append(changes, PartChange{in, change})
		}
	}
	i, j := 0, 0
	for _, pair := range append(pairParts(before, after), [2]int{len(old), len(next)}) {
		for ; i < pair[0]; i++ {
			add(before.describe(i), old[i], none)
		}
		for ; j < pair[1]; j++ {
			add(after.describe(j), none, next[j])
		}
		if i < len(old) {
			add(after.describe(j), old[i], next[j])
			i, j = i+1, j+1
		}
	}
	return changes
}

// fingerprint is enough to recognise a part in another version of its document.
type fingerprint struct {
	// identity is the condition and, for a Kubernetes object, its kind and name.
	identity [4]string
	content  uint64
}

var fingerprintSeed = maphash.MakeSeed()

func (d *Document) fingerprints() []fingerprint {
	prints := make([]fingerprint, len(d.parts))
	for i, view := range d.flatParts() {
		prints[i].identity[0] = d.parts[i].condition()
		if kind, isObject := view.get("kind"); isObject {
			name, _ := view.get("metadata.name")
			namespace, _ := view.get("metadata.namespace")
			prints[i].identity = [4]string{d.parts[i].condition(), kind, name, namespace}
		}
		for _, entry := range entriesOf(view.leaves) {
			prints[i].content += maphash.Comparable(fingerprintSeed, entry)
		}
	}
	return prints
}

// pairParts says which parts of two versions are the same part.
// It keeps their order, since that decides which value wins.
func pairParts(before, after *Document) (pairs [][2]int) {
	if len(before.parts) == 1 && len(after.parts) == 1 && before.parts[0].condition() == after.parts[0].condition() {
		return [][2]int{{0, 0}}
	}
	old, next := before.fingerprints(), after.fingerprints()
	head, tail := 0, 0
	for ; head < min(len(old), len(next)) && old[head] == next[head]; head++ {
		pairs = append(pairs, [2]int{head, head})
	}
	for head+tail < min(len(old), len(next)) && old[len(old)-1-tail] == next[len(next)-1-tail] {
		tail++
	}
	for _, pair := range align(old[head:len(old)-tail], next[head:len(next)-tail]) {
		pairs = append(pairs, [2]int{head + pair[0], head + pair[1]})
	}
	for ; tail > 0; tail-- {
		pairs = append(pairs, [2]int{len(old) - tail, len(next) - tail})
	}
	return pairs
}

// align finds a longest common subsequence by identity, in which an unchanged part counts double.
func align(old, next []fingerprint) (pairs [][2]int) {
	likeness := func(i, j int) int32 {
		switch {
		case old[i] == next[j]:
			return 2
		case old[i].identity == next[j].identity:
			return 1
		}
		return 0
	}
	// The table grows with the square of the parts, so very many are paired by position.
	const largestTable = 1 << 20
	if len(old)*len(next) > largestTable {
		for i := range min(len(old), len(next)) {
			if likeness(i, i) > 0 {
				pairs = append(pairs, [2]int{i, i})
			}
		}
		return pairs
	}
	width := len(next) + 1
	best := make([]int32, (len(old)+1)*width) // the score of old[i:] against next[j:]
	for i := len(old) - 1; i >= 0; i-- {
		for j := len(next) - 1; j >= 0; j-- {
			best[i*width+j] = max(best[(i+1)*width+j], best[i*width+j+1], best[(i+1)*width+j+1]+likeness(i, j))
		}
	}
	for i, j := 0, 0; i < len(old) && j < len(next); {
		switch score := best[i*width+j]; {
		case likeness(i, j) > 0 && score == best[(i+1)*width+j+1]+likeness(i, j):
			pairs, i, j = append(pairs, [2]int{i, j}), i+1, j+1
		case score == best[(i+1)*width+j]:
			i++
		default:
			j++
		}
	}
	return pairs
}
