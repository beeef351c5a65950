package resolve

// guard holds the result's guard to the holder's.
func (c *floorCheck) guard() {
	c.entriesStay(c.holder.Source.Guard.Get("block"), c.result.Guard.Get("block"), "guard.block")
}
