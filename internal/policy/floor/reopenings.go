package floor

import (
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// noteReopenings notes each part of a floor that a person's own settings can undo, and names the key that would lock it.
func (c *check) noteReopenings(view *client.View, floor *tree.Node, parent *catalog.Entry, prefix string) {
	for _, field := range floor.Members() {
		entry, key := parent.Child(field.Name), prefix+field.Name
		if entry == nil {
			continue
		}
		if !field.Value.IsTrue() && view.CanReopen(entry.Key) {
			c.findings.Add(floorReopened, field.At, "a person's own settings can get round the floor's %s", key).Key(key).
				Detail("A floor limits only profiles, and the client combines every settings file on the machine. "+
					"Set %s = true to close this.", entry.Lock)
		}
		c.noteReopenings(view, field.Value, entry, key+".")
	}
}

// noteUnlockable names the parts of a floor that people's own files can undo by a key that has no lock.
func (c *check) noteUnlockable(view *client.View) {
	for _, key := range []string{catalog.KeyBlockReads, catalog.KeyBlockWrites} {
		if block := c.floor.Lookup(key); block.IsTrue() {
			c.findings.Add(floorReopened, block.Pos, "a person's own settings can get round the floor's %s", key).Key(key).
				Detail("They can add working directories with %s, and no key locks that. Protect the paths that matter.",
					catalog.KeyDirectories)
			break
		}
	}
	for _, hook := range catalog.HooksIn(c.floor) {
		if hook.URL() != nil && view.Managed().Get(catalog.KeyHookURLs) == nil {
			c.findings.Add(floorReopened, hook.Pos, "a person's or a repository's settings can switch this hook off").
				Key(catalog.KeyHookURLs).
				Detail("Any file can set %s to a list without it. Set that in the floor, with this hook's URL.", catalog.KeyHookURLs)
		}
	}
}
