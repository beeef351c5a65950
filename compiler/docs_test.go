package compiler_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/ccfleet/ccfleet/internal/policy/policytest"
)

// visitPages calls visit on every node of the manual and the READMEs.
func visitPages(t *testing.T, visit func(path string, page []byte, node ast.Node)) {
	t.Helper()
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../docs/*/*.md", "../examples/*.md", "../examples/*/README.md"} {
		paths, err := filepath.Glob(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			page, err := os.ReadFile(path)
			if err == nil {
				err = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(page)),
					func(node ast.Node, entering bool) (ast.WalkStatus, error) {
						if entering {
							visit(filepath.Clean(path), page, node)
						}
						return ast.WalkContinue, nil
					})
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}

// Fenced blocks that follow each other and name their files are one policy. Whatever it ships is stood in for.
// The forms in checks.md, half of them faulty on purpose, have TestDocumentedChecks. The tutorial and the
// recipes build on the starters, and an end-to-end test follows them.
func TestDocumentedPoliciesCompile(t *testing.T) {
	count, shipped := 0, regexp.MustCompile(`source\s*= "([^"]+\.\w+)"`)
	visitPages(t, func(path string, page []byte, node ast.Node) {
		nameOf := func(node ast.Node) (name string, isHCL bool) {
			if block, isCode := node.(*ast.FencedCodeBlock); isCode && string(block.Language(page)) == "hcl" {
				_, name, _ = strings.Cut(string(block.Info.Value(page)), " ")
				return name, true
			}
			return "", false
		}
		name, isHCL := nameOf(node)
		testedElsewhere := slices.Contains([]string{"checks.md", "tutorial.md", "recipes.md"}, filepath.Base(path))
		if before, _ := nameOf(node.PreviousSibling()); !isHCL || testedElsewhere || name != "" && before != "" {
			return
		}
		count++
		line := bytes.Count(page[:node.Lines().At(0).Start], []byte("\n"))
		files := policytest.Files{}
		for ; len(files) == 0 || name != ""; name, _ = nameOf(node) {
			content := string(node.Lines().Value(page))
			files[cmp.Or(name, "policy.hcl")] = content
			for _, source := range shipped.FindAllStringSubmatch(content, -1) {
				files[filepath.ToSlash(filepath.Join(filepath.Dir(name), source[1]))] = "text"
			}
			node = node.NextSibling()
		}
		if block, isCode := node.(*ast.FencedCodeBlock); isCode && string(block.Language(page)) == "csv" {
			files["inventory.csv"] = string(block.Lines().Value(page))
		}
		t.Run(fmt.Sprintf("%s:%d", filepath.Base(path), line), func(t *testing.T) {
			result := files.Compile(t)
			if len(result.Files) == 0 || len(policytest.ChecksOf(result.Diagnostics, "warning")) > 0 {
				t.Errorf("%+v", result.Diagnostics)
			}
		})
	})
	if count == 0 {
		t.Error("no policy was found")
	}
}

func TestDocumentedLinksLeadSomewhere(t *testing.T) {
	type link struct{ from, path, anchor string }
	var links []link
	anchors, punctuation := map[string][]string{}, regexp.MustCompile(`[^a-z0-9 _-]`)
	visitPages(t, func(path string, page []byte, node ast.Node) {
		switch n := node.(type) {
		case *ast.Heading:
			anchor := punctuation.ReplaceAllString(strings.ToLower(string(n.Lines().Value(page))), "")
			anchors[path] = append(anchors[path], strings.ReplaceAll(anchor, " ", "-"))
		case *ast.Link:
			if target, anchor, _ := strings.Cut(string(n.Destination), "#"); target == "" {
				links = append(links, link{path, path, anchor})
			} else if !strings.Contains(target, "://") {
				links = append(links, link{path, filepath.Join(filepath.Dir(path), target), anchor})
			}
		}
	})
	for _, l := range links {
		if _, err := os.Stat(l.path); err != nil || l.anchor != "" && !slices.Contains(anchors[l.path], l.anchor) {
			t.Errorf("%s links to %s#%s, which does not exist", l.from, l.path, l.anchor)
		}
	}
	if len(links) == 0 {
		t.Error("no link was found")
	}
}
