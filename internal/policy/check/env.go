package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/text"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var (
	envValue        = diag.Define("env-value", diag.Warning)
	unknownVariable = diag.Define("unknown-variable", diag.Warning)
	ignoredVariable = diag.Define("ignored-variable", diag.Warning)
)

// checkVariables checks the names and values in env against the variables that the client reads.
func checkVariables(r *run, layer client.Layer) {
	env, hints := layer.Settings.Get(catalog.KeyEnv), 0
	for _, field := range env.Members() {
		known, value, key := catalog.LookupVariable(field.Name), field.Value, catalog.EnvKey(field.Name)
		if catalog.IsCommentKey(field.Name) {
			continue
		}
		unexpanded := variableReference.MatchString(value.Str())
		if unexpanded {
			r.Add(envNotExpanded, value.Pos, "the value of %s is not expanded", field.Name).Key(key).
				Detail("Programs get the text as written, variable names and all. Write the whole value, or set it in the shell's profile.")
		}
		switch {
		case value.Derived != nil || value.Kind == tree.Null || value.Kind > tree.String:
		case known == nil:
			if hints++; hints <= mostVariableHints {
				r.unknownVariable(field, env)
			}
		case known.IgnoredIn(layer.Scope, value.Text):
			r.Add(ignoredVariable, field.At, "%s is ignored in %s settings", field.Name, layer.Scope).Key(key).
				Detail("A repository cannot move the client's files, or set its telemetry or sign-in. Move it to user or managed settings.")
		case r.pastedValue(value, key, false):
		case !unexpanded:
			r.variableValue(known, value)
		}
	}
}

func checkTelemetry(r *run) {
	if on := r.view.IdleTelemetry(); on != nil && !slices.ContainsFunc(r.List, func(d result.Diagnostic) bool {
		return d.Key == catalog.EnvKey(catalog.EnvTelemetry) || d.Check == unknownVariable.Name
	}) {
		r.Add(ignoredVariable, on.Pos, "telemetry is on, and has no exporter").Key(catalog.EnvKey(catalog.EnvTelemetry)).
			Severity(diag.Note).
			Detail(`Nothing is sent. Set OTEL_LOGS_EXPORTER or OTEL_METRICS_EXPORTER to "otlp", unless another file or the shell does.`)
	}
}

// mostVariableHints bounds the searches through all the client's names.
const mostVariableHints = 200

func (r *run) unknownVariable(field tree.Field, env *tree.Node) {
	add := func() diag.Draft {
		return r.Add(unknownVariable, field.At, "the client reads no variable %s", field.Name).Key(catalog.EnvKey(field.Name))
	}
	if found := text.FindLookAlikes(field.Name, false); found != nil {
		add().Detail("The name holds %s. Write %s.", text.Series(found.Names, "and"), found.Plain[0])
		return
	}
	switch meant, sure := catalog.MeantVariable(field.Name); {
	case env.Get(meant) != nil: // both spellings are there
	case sure:
		add().Detail("The client only passes it on to commands. Did you mean %s?", meant)
	case meant != "":
		add().Severity(diag.Note).Detail("The client only passes it on to commands. If it is for the client, write %s.", meant)
	case catalog.NamedAsClients(field.Name):
		remedy := "Remove it, unless it is for another release or program."
		if nearest := text.Nearest(field.Name, catalog.VariableNames()); nearest != "" {
			remedy = "The nearest name is " + nearest + "."
		}
		add().Severity(diag.Note).Detail("Client %s only passes it on to commands. %s", catalog.Version, remedy)
	}
}

func (r *run) variableValue(variable *catalog.Variable, value *tree.Node) {
	add := func(summary string) diag.Draft {
		return r.Add(envValue, value.Pos, "%s %s", variable.Name, summary).Key(catalog.EnvKey(variable.Name))
	}
	if variable.Takes(value.Text) {
		const longestInSeconds = 600
		number, _ := strconv.Atoi(value.Text)
		switch {
		case variable.Kind == catalog.Timeout && number > 1 && number <= longestInSeconds:
			add("is in milliseconds").Severity(diag.Note).Detail(`This is less than a second. For %[1]d seconds, write "%[1]d000".`, number)
		case variable.Name == catalog.EnvBaseURL &&
			strings.HasSuffix(strings.TrimRight(strings.TrimSuffix(value.Text, "/messages"), "/"), "/v1"):
			add("already has /v1 in its path").Severity(diag.Note).
				Detail("The client adds /v1/messages itself. End the address before /v1.")
		}
		return
	}
	switch cannotBe := "cannot be " + value.String(); variable.Kind {
	case catalog.Presence:
		add("is on with any value, even " + value.String()).Detail(`The client tests only whether it is set. Remove it, or write "".`)
	case catalog.Switch:
		add(cannotBe).Detail(`The client silently treats that as neither on nor off. Write "1" or "0".`)
	case catalog.Number:
		add(cannotBe).Detail("The client reads another number, or none. Write digits alone.")
	case catalog.Timeout:
		add(cannotBe).Detail("The client reads another number, or none. Write milliseconds, in digits alone.")
	case catalog.Percent:
		add(cannotBe).Detail("It is a percentage. Write a number from 1 to 100.")
	case catalog.Pairs: // these two may hold credentials
		add("has an entry that is not name=value").Detail("The client silently drops that entry. Write a=1,b=2, and a comma as %%2C.")
	case catalog.Headers:
		add(`has a line that is not "Name: value"`).
			Detail("That header is not sent. Put a colon after each name, and each header on a line.")
	case catalog.URL:
		add("is not a URL").Detail("No request can be made. Start it with https://.")
	default:
		effect := "The client silently ignores it."
		if strings.HasPrefix(variable.Name, "OTEL_") {
			effect = "With an unknown value the client exports no telemetry."
		}
		add(cannotBe).Detail("%s Write one of: %s.", effect, strings.Join(variable.Values, ", "))
	}
}

var envNotExpanded = diag.Define("env-not-expanded", diag.Warning)

var variableReference = regexp.MustCompile(`\$\{[A-Za-z_][^}]*\}|(^|[:;=/\s])\$[A-Z_]{2,}\b|%[A-Z_]{3,}%`)
