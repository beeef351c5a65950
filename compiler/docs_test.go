package compiler_test

import (
	"bytes"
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
	"github.com/ccfleet/ccfleet/internal/policy/syntax"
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

// The tutorial and the guides build on the starters, and end-to-end tests follow them. Every other HCL block is a policy of its own.
func TestDocumentedPoliciesCompile(t *testing.T) {
	count := 0
	visitPages(t, func(path string, page []byte, node ast.Node) {
		block, isCode := node.(*ast.FencedCodeBlock)
		isFollowed := filepath.Base(path) == "tutorial.md" || filepath.Base(filepath.Dir(path)) == "guides"
		if !isCode || string(block.Language(page)) != "hcl" || isFollowed {
			return
		}
		count++
		line := bytes.Count(page[:node.Lines().At(0).Start], []byte("\n"))
		t.Run(fmt.Sprintf("%s:%d", filepath.Base(path), line), func(t *testing.T) {
			result := policytest.Compile(t, string(node.Lines().Value(page)))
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
		case *ast.Image:
			links = append(links, link{path, filepath.Join(filepath.Dir(path), string(n.Destination)), ""})
		case *ast.Link:
			if target, anchor, _ := strings.Cut(string(n.Destination), "#"); target == "" {
				links = append(links, link{path, path, anchor})
			} else if !strings.Contains(target, "://") {
				links = append(links, link{path, filepath.Join(filepath.Dir(path), target), anchor})
			}
		}
	})
	for _, term := range syntax.Language().All {
		if page, anchor, _ := strings.Cut(term.Manual, "#"); page != "" {
			links = append(links, link{"language.tsv", filepath.Join("..", page), anchor})
		}
	}
	for _, l := range links {
		if strings.Contains(filepath.ToSlash(l.path), "/internal/") && filepath.Base(l.from) != "architecture.md" {
			t.Errorf("%s is for users, and links to the source in %s", l.from, l.path)
		}
		if _, err := os.Stat(l.path); err != nil || l.anchor != "" && !slices.Contains(anchors[l.path], l.anchor) {
			t.Errorf("%s links to %s#%s, which does not exist", l.from, l.path, l.anchor)
		}
	}
	if len(links) == 0 {
		t.Error("no link was found")
	}
}
