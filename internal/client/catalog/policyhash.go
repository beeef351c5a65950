package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ccfleet/ccfleet/internal/tree"
)

// PolicyHash predicts the hash that the client's telemetry gives of a managed document whose rules are all valid:
// SHA-256 of what it keeps, as JavaScript writes compact JSON, with keys sorted. The recipe is measured, and not a promise.
// It returns "" if the client reports no hash, or one that cannot be predicted.
func PolicyHash(managed *tree.Node) string {
	kept, _ := Read(Managed, managed)
	if kept.Get(KeyEnv).IsEmpty() {
		kept = kept.With(nil, KeyEnv)
	}
	if len(kept.Members()) == 0 || isRewritten(kept) {
		return ""
	}
	for alias, key := range keyAliases {
		if value := kept.Get(alias); value != nil {
			kept = kept.With(cmp.Or(kept.Get(key), value), key).With(nil, alias)
		}
	}
	if mode := kept.Lookup(KeyDefaultMode); mode.Str() == Manual {
		kept = kept.Set(KeyDefaultMode, tree.NewString(string(Default), mode.Origin))
	}
	sum := sha256.Sum256(appendCanonical(make([]byte, 0, 8<<10), kept))
	return hex.EncodeToString(sum[:])
}

// rewrittenKeys are those that the client turns into others, by system or by a program's output, before it takes the hash.
var rewrittenKeys = []string{
	KeyPolicyHelper, "policyHelpers", KeyAllowPaths, KeyDenyPaths, "sandbox.filesystem.ask",
	"sandbox.network.allow", "sandbox.network.ask", "sandbox.network.deny",
}

func isRewritten(managed *tree.Node) bool {
	return slices.ContainsFunc(rewrittenKeys, func(key string) bool { return managed.Lookup(key) != nil }) ||
		slices.ContainsFunc(managed.Get(KeyManagedServers).Members(), func(server tree.Field) bool {
			return server.Value.Get("request_timeout_ms") != nil || server.Value.Get("type").Str() == "streamable-http"
		})
}

var keyAliases = map[string]string{KeyMarketplacesAlias: KeyMarketplacesOnly, "additionalMarketplaces": KeyMarketplaces}

func appendCanonical(out []byte, n *tree.Node) []byte {
	switch n.Kind {
	case tree.String:
		return appendString(out, n.Text)
	case tree.Number:
		number, _ := strconv.ParseFloat(n.Text, 64)
		spelt, _ := json.Marshal(number + 0) // Go spells a float as JavaScript does; the sum turns -0 into 0
		return append(out, spelt...)
	case tree.List:
		out = append(out, '[')
		for i, item := range n.Items {
			out = appendCanonical(separated(out, i), item)
		}
		return append(out, ']')
	case tree.Object:
		out = append(out, '{')
		fields := n.SortedMembers()
		if slices.ContainsFunc(fields, sortsOtherwise) {
			slices.SortFunc(fields, inKeyOrder)
		}
		for i, field := range fields {
			out = appendCanonical(append(appendString(separated(out, i), field.Name), ':'), field.Value)
		}
		return append(out, '}')
	default:
		return append(out, n.Text...)
	}
}

func separated(out []byte, index int) []byte {
	if index > 0 {
		return append(out, ',')
	}
	return out
}

// sortsOtherwise reports whether JavaScript may sort a field differently from byte order.
func sortsOtherwise(field tree.Field) bool {
	return arrayIndex(field.Name) != math.MaxUint32 || utf8.RuneCountInString(field.Name) < len(field.Name)
}

// inKeyOrder is the order of a JavaScript object that was filled in sorted order: array indices come first, by value.
func inKeyOrder(a, b tree.Field) int {
	units := func(field tree.Field) []uint16 { return utf16.Encode([]rune(field.Name)) }
	return cmp.Or(cmp.Compare(arrayIndex(a.Name), arrayIndex(b.Name)), slices.Compare(units(a), units(b)))
}

// arrayIndex returns the number that a name spells, or one above all indices.
func arrayIndex(name string) uint64 {
	if name != "" && name[0] <= '9' {
		if index, err := strconv.ParseUint(name, 10, 32); err == nil && strconv.FormatUint(index, 10) == name {
			return index
		}
	}
	return math.MaxUint32
}

// appendString escapes only what JSON requires. encoding/json always escapes U+2028 and U+2029 too.
func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // it fails only on invalid UTF-8, which it replaces as the client does
	return out
}
