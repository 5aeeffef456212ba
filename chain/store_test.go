package chain

import "testing"

func TestStoreLinksBlockAfterParentArrives(t *testing.T) {
	otherStore, genesis := NewStore(Header{})
	parent := otherStore.InternHeader(Header{Parent: genesis.ID, Height: 1})

	store, _ := NewStore(Header{})
	child := store.InternHeader(Header{Parent: parent.ID, Height: 2})
	childWithWrongHeight := store.InternHeader(Header{Parent: parent.ID, Height: 3})
	if actual := store.ResolveParent(child); actual != nil {
		t.Errorf("parent of an orphan = %s, expected nil", actual.Name)
	}

	storedParent := store.InternHeader(parent.Header)
	if actual := store.ResolveParent(child); actual != storedParent {
		t.Errorf("parent after its insertion = %+v, expected %s", actual, storedParent.Name)
	}
	if actual := store.ResolveParent(childWithWrongHeight); actual != nil {
		t.Errorf("parent of a block with a wrong height = %s, expected nil", actual.Name)
	}
}
