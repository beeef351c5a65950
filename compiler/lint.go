package compiler

import "github.com/ccfleet/ccfleet/compiler/internal/check"

// LintOptions adjust the checks on existing settings.
type LintOptions struct {
	// Isolated declares that the whole client runs inside a boundary, and so may bypass permissions.
	Isolated bool
	// ExtraKeys are dotted keys that this release does not know and should accept.
	ExtraKeys []string
}

// Lint checks the files that one client reads together. The error is for an unknown scope.
func Lint(files []SettingsFile, options LintOptions) ([]Diagnostic, error) {
	stack, findings, err := readStack(files)
	if err != nil {
		return nil, err
	}
	findings = append(findings, check.Run(check.Stack{Layers: stack, Isolated: options.Isolated, MayBypass: options.Isolated, ExtraKeys: options.ExtraKeys})...)
	return findings.Merged(), nil
}
