package isolation_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/compiler"
	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

func certificate(t *testing.T, serial int64) (der []byte, text string) {
	t.Helper()
	key, template := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), &x509.Certificate{SerialNumber: big.NewInt(serial)}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	return der, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// trusting loads a policy with those isolation attributes, and a file "corp" with those contents.
func trusting(attributes, contents string) *compiler.Policy {
	return policytest.Files{
		"corp.pem": contents, "corp.hcl": `file "corp" { source = "corp.pem" }`,
		"ci.hcl": policytest.Block("profile", "ci", `targets = ["container", "sandbox-runtime"]`,
			"isolation {", `egress = ["api.anthropic.com"]`, attributes, "}"),
	}.Load()
}

func compile(t *testing.T, policy *compiler.Policy) result.Compilation {
	t.Helper()
	compiled, err := policy.Compile()
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func TestACertificateIsReadAsPeopleSaveIt(t *testing.T) {
	der, clean := certificate(t, 1)
	for _, saved := range []string{
		clean, string(der), "subject=Corp\n" + clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean),
		"\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
	} {
		compiled := compile(t, trusting(`ca = "corp"`, saved))
		for _, target := range []string{"container", "sandbox-runtime"} {
			if got := policytest.FileOf(t, compiled, "ci/"+target+"/ca.crt"); string(got) != clean {
				t.Errorf("%q became %q", saved, got)
			}
		}
	}
}

func TestFaultsOfCA(t *testing.T) {
	_, clean := certificate(t, 1)
	const ca = `ca = "corp"`
	for given, want := range map[[2]string]string{
		{`ca = "corp.pem"`, clean}: "there is no file block",
		{ca, "<html>"}:             "holds no certificate",
		{ca, clean + clean[:100]}:  "damaged",
		{ca, strings.ReplaceAll(clean, "CERTIFICATE", "PUBLIC KEY")}:          "is no certificate",
		{ca, clean + strings.ReplaceAll(clean, "CERTIFICATE", "PRIVATE KEY")}: "holds a private key",
		{ca + "\nenv = [\"NODE_EXTRA_CA_CERTS\"]", clean}:                     "is set inside the boundary",
	} {
		compiled := compile(t, trusting(given[0], given[1]))
		if policytest.WantErrors(t, compiled, "invalid-isolation"); !strings.Contains(compiled.Diagnostics[0].Summary, want) {
			t.Errorf("%s: %v, want %q", given, compiled.Diagnostics, want)
		}
	}
}

func TestDiffComparesAuthoritiesByTheirCertificates(t *testing.T) {
	der, first := certificate(t, 1)
	_, second := certificate(t, 2)
	const ca = `ca = "corp"`
	for after, want := range map[[2]string]string{
		{"", first}: "stricter", {ca, string(der)}: "same", {ca, first + second}: "looser", {ca, second}: "mixed",
	} {
		comparison, err := trusting(ca, first).Diff(trusting(after[0], after[1]))
		if err != nil || string(comparison.Direction) != want {
			t.Errorf("%q: %s, %v, want %s", after, comparison.Direction, err, want)
		}
	}
}
