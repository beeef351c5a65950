package result

// Explanation is the answer about a call or a key. `explain --format json` prints it.
// It has no reasons if a fault, among its Diagnostics, left nothing to ask.
type Explanation struct {
	// Verdict is deny, ask, allow, classifier or unknown. It is empty for a key.
	Verdict string `json:"verdict,omitempty"`
	Mode    string `json:"mode,omitempty"`
	Part    string `json:"part,omitempty"` // of a compound command, the one that decided
	Key     string `json:"key,omitempty"`
	// Breaks is set if the sandbox will make the call fail. The reasons of kind sandbox say why.
	Breaks bool `json:"breaks,omitempty"`
	// Advice is what the guard tells whoever is stopped: a rule's or a ban's reason, and whom to ask.
	Advice string `json:"advice,omitempty"`
	// Reasons start with the deciding one.
	Reasons     []Reason     `json:"reasons"`
	Respellings []Respelling `json:"respellings,omitempty"`
	// For lists the variants and systems that give this answer. Others are the answers of the rest, and have no Others themselves.
	For    []Form        `json:"for,omitempty"`
	Others []Explanation `json:"others,omitempty"`
	// Assignments say which profile each host gets, if a host or a user was named.
	Assignments []Assignment `json:"assignments,omitempty"`
	// Diagnostics are the faults that kept a file or profile from being read.
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
}

// Form is a profile, or one of its variants, on one system.
type Form struct {
	Profile string `json:"profile"`
	System  string `json:"system"`
}

// Reason is one fact, with the place where it was written if there is one.
type Reason struct {
	// Kind is decides, beaten, sandbox (which will break the call) or caveat for a call, and value or overridden for a key.
	Kind    string `json:"kind"`
	Text    string `json:"text"`
	Rule    string `json:"rule,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Owner   string `json:"owner,omitempty"`   // the profile or fragment that wrote it
	Derived string `json:"derived,omitempty"` // why the compiler added it
}

// Respelling is another way to do the same, which the deciding rule does not stop.
type Respelling struct {
	Call    string `json:"call"`
	Verdict string `json:"verdict"`
	Reason  string `json:"reason"`
	Guard   bool   `json:"caught_by_guard"`
	Sandbox string `json:"sandbox"`
}
