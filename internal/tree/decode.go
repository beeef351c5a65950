package tree

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Decode reads JSON that a program wrote. Its nodes have no origins; package settingsfile reads people's files.
func Decode(data []byte) (*Node, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decode(decoder)
}

func decode(decoder *json.Decoder) (*Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case nil:
		return &Node{Kind: Null, Text: "null"}, nil
	case bool:
		return NewBool(token, Origin{}), nil
	case string:
		return NewString(token, Origin{}), nil
	case json.Number:
		return &Node{Kind: Number, Text: token.String()}, nil
	}
	var members []*Node
	for decoder.More() {
		member, err := decode(decoder)
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	if _, err := decoder.Token(); err != nil {
		return nil, fmt.Errorf("unclosed %v: %w", token, err)
	}
	if token == json.Delim('[') {
		return NewList(Origin{}, members...), nil
	}
	object := NewObject(Origin{})
	for i := 0; i < len(members); i += 2 {
		object = object.With(members[i+1], members[i].Text)
	}
	return object, nil
}
