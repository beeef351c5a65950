package catalog

import (
	"errors"
	"fmt"
	"math"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/internal/lists"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

// broken records that a value breaks a rule.
func (r *reader) broken(p place, rule *rule, kind FaultKind, problem, remedy string) *Fault {
	if rule.futile {
		return r.note(p, Futile, problem, remedy)
	}
	return r.refuse(p, kind, problem, remedy)
}

// limits checks a scalar or a list against its key's values and rules. It records at most one fault.
func (r *reader) limits(p place) {
	value := p.field.Value
	if value.Kind == tree.String && (len(p.entry.Values) > 0 || len(p.entry.Traits) > 0) && !r.choice(p) {
		return
	}
	for _, rule := range p.entry.rules {
		if remedy := rule.remedy(value); remedy != "" && rule.applies(r.about(p.holder)) {
			problem := "cannot be " + value.String()
			if rule.futile {
				problem = value.String() + " matches nothing"
			}
			r.broken(p, rule, BadValue, problem, remedy)
			return
		}
	}
}

// choice reports whether a text is among the key's values.
func (r *reader) choice(p place) bool {
	value := p.field.Value
	switch scopes := p.entry.ValueScopes(value.Text); {
	case len(p.entry.Values) > 0 && scopes == nil && !slices.Contains(p.entry.Values, value.Text):
		fault := r.refuse(p, BadValue, "cannot be "+value.String(), text.Suggest(value.Text, p.entry.Choices()))
		fault.grave = fault.grave || p.entry.rule(ruleGrave, false, r.about(p.holder)) != nil
		return false
	case scopes != nil && !slices.Contains(scopes, string(r.scope)):
		r.note(p, WrongScope, fmt.Sprintf("= %s is ignored in %s settings", value, r.scope), "").Names = scopes
	case p.entry.Is(NamesRelease) && !IsVersion(value.Text):
		r.note(p, BadValue, "cannot be "+value.String(), fmt.Sprintf("Write X.Y.Z with no operator, such as %q.", Version)).
			Loss.says = "The client silently ignores it, so any version runs."
	}
	return true
}

// remedy says what to write instead of a scalar or list that breaks the rule, or is empty.
func (r *rule) remedy(value *tree.Node) string {
	isText := value.Kind == tree.String
	switch {
	case value.Kind == tree.Number && (r.name == ruleNumber || r.name == ruleWhole):
		return r.rangeRemedy(value.Text)
	case r.name == ruleFilled && (value.IsEmpty() || isText && value.Text == "" && r.argument != "list"):
		return "It must not be empty."
	case isText && (r.name == ruleMatches || r.name == ruleAvoids) && r.pattern().MatchString(value.Text) == (r.name == ruleAvoids),
		isText && r.name == ruleRegexp && IsNoRegexp(value.Text):
		return r.says
	}
	return ""
}

func (r *rule) rangeRemedy(spelling string) string {
	const largestWhole = 1<<53 - 1 // in JavaScript
	number, _ := strconv.ParseFloat(spelling, 64)
	fits := r.name == ruleNumber || number == math.Trunc(number) && math.Abs(number) <= largestWhole
	var ranges []string
	for span := range strings.SplitSeq(r.argument, "|") {
		low, high, isRange := strings.Cut(span, "..")
		low, above := strings.CutPrefix(low, ">")
		words := "at least " + low
		switch {
		case !isRange:
			high, words = low, low
		case above:
			words = "above " + low
		}
		least, noLeast := strconv.ParseFloat(low, 64)
		most, noMost := strconv.ParseFloat(high, 64)
		if fits && (noLeast != nil || number > least || number == least && !above) && (noMost != nil || number <= most) {
			return ""
		}
		if isRange && high != "" {
			words += " and at most " + high
		}
		if low != "" {
			ranges = append(ranges, words)
		}
	}
	remedy := map[string]string{ruleNumber: "Write a number", ruleWhole: "Write a whole number"}[r.name]
	if len(ranges) > 0 {
		remedy += " that is " + strings.Join(ranges, " or ")
	}
	return remedy + "."
}

// IsNoRegexp reports whether JavaScript is sure to refuse a pattern. It has forms that Go lacks, so only some of Go's errors count.
func IsNoRegexp(pattern string) bool {
	_, err := syntax.Parse(pattern, syntax.Perl)
	fault, refused := errors.AsType[*syntax.Error](err)
	return refused && slices.Contains([]syntax.ErrorCode{
		syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingBracket, syntax.ErrMissingRepeatArgument,
		syntax.ErrInvalidRepeatOp, syntax.ErrTrailingBackslash,
	}, fault.Code)
}

// fields checks an object against the rules on its name, and on which fields and values go together.
func (r *reader) fields(p place, s situation) {
	object := p.field.Value
	has := func(name string) bool {
		value := object.Get(name)
		return value != nil && (value.Kind != tree.Null || p.entry.Child(name).rule(ruleReads, false, s) == nil)
	}
	for _, rule := range p.entry.rules {
		if !rule.applies(s) {
			continue
		}
		switch rule.name {
		case ruleNeeds:
			for _, needed := range rule.list {
				if names := strings.Split(needed, "|"); !slices.ContainsFunc(names, has) {
					r.lacks(p, rule, names)
				}
			}
		case ruleOneOf:
			if present := lists.Filter(rule.list, has); len(present) == 0 {
				r.lacks(p, rule, rule.list)
			} else if len(present) > 1 {
				r.refuse(p, Incomplete, "has "+text.Series(present, "and")+" in one entry", "Give each an entry of its own.")
			}
		case ruleRefuses:
			if i := slices.IndexFunc(rule.list, has); i >= 0 {
				r.refuse(p, BadValue, fmt.Sprintf("cannot have %q%s", rule.list[i], rule.condition()), "Remove it.")
			}
		case ruleNameMatches:
			if !rule.pattern().MatchString(p.field.Name) {
				r.refuse(p, BadValue, "cannot have that name", rule.says)
			}
		case ruleNamed:
			if name := object.Lookup(rule.argument); name.Is(tree.String) && name.Text != p.field.Name {
				r.refuse(p, BadValue, fmt.Sprintf("has the %s %s", rule.argument, name), "The two names must agree.")
			}
		case ruleDistinct:
			for i, field := range object.Fields {
				if slices.ContainsFunc(object.Fields[:i], func(other tree.Field) bool { return tree.Equal(other.Value, field.Value) }) {
					r.refuse(p, BadValue, "repeats "+field.Value.String(), "Give each field a value of its own.")
				}
			}
		}
	}
}

// condition puts the rule's last condition into words that end a clause.
func (r *rule) condition() string {
	if len(r.when) == 0 {
		return ""
	}
	return fmt.Sprintf(" beside %q", r.when[len(r.when)-1])
}

func (r *reader) lacks(p place, rule *rule, names []string) {
	remedy := "Add it."
	if choices := p.entry.Child(names[0]).Choices(); len(names) > 1 {
		remedy = "Add one of them."
	} else if len(choices) > 0 {
		remedy = `Add it, as "` + strings.Join(choices, `" or "`) + `".`
	}
	r.broken(p, rule, Incomplete, `has no "`+strings.Join(names, `" or "`)+`"`, remedy).Names = names
}
