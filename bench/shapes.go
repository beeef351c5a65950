package main

import (
	"bytes"
	"embed"
	"text/template"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed shapes
var shapeTexts embed.FS

// shapes are policies that each grow along one axis. Each is a template that takes the size, and gives a txtar archive of the files.
var shapes = template.Must(template.New("").
	Funcs(template.FuncMap{"rules": rules, "mod": func(a, b int) int { return a % b }}).
	ParseFS(shapeTexts, "shapes/*.tmpl"))

// shapeFiles returns the files of a shape, by name.
func shapeFiles(shape string, size int) (map[string]string, error) {
	var archive bytes.Buffer
	if err := shapes.ExecuteTemplate(&archive, shape+".tmpl", size); err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, file := range txtar.Parse(archive.Bytes()).Files {
		files[file.Name] = string(file.Data)
	}
	return files, nil
}
