package isolation

import (
	"bytes"
	"crypto/sha256"
	"encoding/asn1"
	"encoding/pem"
	"fmt"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// TrustEnv are the variables by which common programs find the authorities to trust. The targets set them under ca.
var TrustEnv = []string{"AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"}

// Authorities are the certificates that programs trust inside the boundary, besides the system's.
type Authorities struct {
	// PEM holds them and nothing else.
	PEM []byte
	// Fingerprints lists the SHA-256 of each.
	Fingerprints *tree.Node
}

const certificateBlock = "CERTIFICATE"

func (r *reader) readAuthorities() {
	name := r.block.Get("ca")
	if name == nil {
		return
	}
	file := r.profile.Fleet.File(name.Text)
	if file == nil {
		r.Add(invalidIsolation, name.Pos, "there is no file block %s", name).
			Detail(`ca takes the name of a block, such as "corp-ca" for file "corp-ca" { source = "corp-ca.pem" }.`)
		return
	}
	if r.List = append(r.List, file.Faults...); file.Incomplete {
		return
	}
	installed := r.profile.Fleet.Installed(file, catalog.Linux)
	if installed == nil {
		r.Add(invalidIsolation, name.Pos, "file %s has no source for Linux", name).
			Detail("A boundary runs on Linux. Give the file one.").See(file.Pos, "the file")
		return
	}
	r.CA.Fingerprints = tree.NewList(name.Origin)
	for _, each := range installed.Files {
		found, fault := certificates(each.Data)
		if fault != "" {
			r.Add(invalidIsolation, name.Pos, "file %s %s", name, fault).See(installed.Source.Pos, "its source").
				Detail("Give it only the authority's certificates, as PEM or DER.")
			return
		}
		for _, certificate := range found {
			r.CA.PEM = append(r.CA.PEM, pem.EncodeToMemory(&pem.Block{Type: certificateBlock, Bytes: certificate})...)
			fingerprint := fmt.Sprintf("sha256:%x", sha256.Sum256(certificate))
			r.CA.Fingerprints.Items = append(r.CA.Fingerprints.Items, tree.NewString(fingerprint, name.Origin))
		}
	}
}

// certificates returns a file's certificates as DER, or says what is wrong with the file.
func certificates(data []byte) (found [][]byte, fault string) {
	if isCertificate(data) {
		return [][]byte{data}, ""
	}
	data = text.Decode(data)
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == certificateBlock && isCertificate(block.Bytes) {
			found = append(found, block.Bytes)
		}
	}
	switch {
	case bytes.Contains(data, []byte("PRIVATE KEY-----")):
		return nil, "holds a private key"
	case len(found) < bytes.Count(data, []byte("-----BEGIN")):
		return nil, "holds a block that is damaged, or is no certificate"
	case len(found) == 0:
		return nil, "holds no certificate"
	}
	return found, ""
}

// isCertificate checks only the outer structure, since package x509 refuses some old authorities that other programs accept.
func isCertificate(der []byte) bool {
	var outline struct {
		Contents, Algorithm asn1.RawValue
		Signature           asn1.BitString
	}
	rest, err := asn1.Unmarshal(der, &outline)
	return err == nil && len(rest) == 0
}
