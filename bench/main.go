// Command bench writes the policies that docs/performance.md measures.
//
//	go run ./bench DIR N         the plain fleet of N profiles, in DIR/hcl and DIR/jsonnet
//	go run ./bench DIR N SHAPE   one of the shapes, of size N
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 && len(os.Args) != 4 {
		log.Fatal("usage: bench DIR N [SHAPE]")
	}
	size, err := strconv.Atoi(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	var files map[string]string
	if len(os.Args) == 3 {
		files = fleetFiles(fleet(size))
	} else if shape := shapes[os.Args[3]]; shape == nil {
		log.Fatalf("there is no shape %q", os.Args[3])
	} else {
		files = shapeFiles(shape(size))
	}
	if err := write(os.Args[1], files); err != nil {
		log.Fatal(err)
	}
}

// shapeFiles names the files of a shape.
func shapeFiles(texts []string) map[string]string {
	files := map[string]string{}
	for i, text := range texts {
		if strings.HasPrefix(text, inventoryHeader) {
			files["inventory.csv"] = text
		} else {
			files[fmt.Sprint(i, ".hcl")] = text
		}
	}
	return files
}

func write(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
