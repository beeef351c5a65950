// Command bench writes the benchmark fleet: an organisation with a floor, 40 teams and
// N profiles of 150 rules each, once in HCL and once in Jsonnet.
//
//	go run ./bench DIR N
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: bench DIR N")
	}
	count, err := strconv.Atoi(os.Args[2])
	if err == nil {
		err = write(os.Args[1], fleet(count))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func write(dir string, members []member) error {
	files, index := map[string]string{}, ""
	for _, m := range members {
		files["hcl/"+m.name+".hcl"] = m.hcl()
		files["jsonnet/"+m.name+".libsonnet"] = m.jsonnet()
		if !m.abstract {
			index += fmt.Sprintf("  '%[1]s.json': import '%[1]s.libsonnet',\n", m.name)
		}
	}
	files["jsonnet/fleet.jsonnet"] = "{\n" + index + "}\n"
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
