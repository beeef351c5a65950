// Command bench writes the policies that docs/performance.md measures.
//
//	go run ./bench DIR N         the plain fleet of N profiles, in DIR/hcl and DIR/jsonnet
//	go run ./bench DIR N SHAPE   the policy in shapes/SHAPE.tmpl, of size N
package main

import (
	"log"
	"os"
	"path/filepath"
	"strconv"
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
	} else if files, err = shapeFiles(os.Args[3], size); err != nil {
		log.Fatalf("there is no shape %q: %v", os.Args[3], err)
	}
	if err := write(os.Args[1], files); err != nil {
		log.Fatal(err)
	}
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
