package guard

import (
	"slices"
	"strings"
)

var queryTools = &table{file: "queries.tsv"}

// queryDatabase judges the statements that a database's client is given: in arguments, on its input, or in a file that the call wrote.
func (s *scope) queryDatabase(c command) string {
	if c.onlyExplains() || slices.Contains(c.args, ":memory:") {
		return unknown
	}
	if listed("redis-client", c.name) {
		return s.queryRedis(c)
	}
	var texts []string
	for _, arg := range c.args {
		if _, value, attached := strings.Cut(arg, "="); strings.HasPrefix(arg, "--") && attached && !strings.HasPrefix(arg, "-- ") {
			arg = value
		} else if isOption(arg) && arg[1] != '-' {
			arg = arg[len("-e"):]
		}
		if texts = append(texts, arg); len(s.files) > 0 {
			texts = append(texts, s.contents(strings.TrimPrefix(arg, "@"), ""))
		}
		texts[len(texts)-1] = strings.TrimPrefix(texts[len(texts)-1], inlineFile)
	}
	texts = append(texts, c.stdin)
	if text := strings.Join(texts, "\n;"); !listed("mongo-client", c.name) {
		s.judgeStatements(texts, listed("undoes-drop", c.name))
	} else if s.spend(parseCost * len(text)) {
		s.judgeDriverCalls(javaScript.split(text))
	}
	return unknown + "\n"
}

// judgeSQLClient judges the statements of a program that queries.tsv lists.
func (s *scope) judgeSQLClient(c command) {
	for _, subcommands := range queryTools.find(c.name) {
		if s.spend(len(c.args)*len(subcommands)) && (commandPattern{subcommands: subcommands}).fits(c) {
			s.queryDatabase(c)
		}
	}
}

func (s *scope) queryRedis(c command) string {
	operands := parseOptions(c.args, c.valued(), anywhere).operands
	for _, line := range append(items(c.stdin), strings.Join(operands, " ")) {
		words := strings.Fields(strings.ToLower(strings.NewReplacer("'", " ", `"`, " ").Replace(line)))
		flushes := slices.Contains(words, "flushall") || slices.Contains(words, "flushdb")
		deletes := slices.Contains(words, "del") || slices.Contains(words, "unlink")
		everyKey := slices.Contains(words, "*") || first(words) == "eval" && slices.Contains(words, "keys")
		if flushes && !listed("redis-read", first(words)) || deletes && everyKey {
			s.report(databaseDestroy)
		}
	}
	if c.hasFlag("--scan") || strings.EqualFold(first(operands), "keys") {
		return "*\n"
	}
	return unknown + "\n"
}

// judgeDriverCalls looks for the methods with which MongoDB's shell, and the drivers of it and of Redis, drop or empty.
func (s *scope) judgeDriverCalls(ts tokens) {
	for i, t := range ts {
		if !t.isName() || !ts.at(i+1).is("(") && !ts.at(i+1).is(":") {
			continue
		}
		isMethod := ts.at(i - 1).is(".")
		unfiltered := ts.at(i+2).is(")") && t.text != "remove" || ts.at(i+2).is("{") && ts.at(i+3).is("}")
		if isMethod && (listed("drop-call", t.text) || unfiltered && listed("empty-call", t.text)) ||
			ts.at(i-1).is("{") && ts.at(i-3).text == "runCommand" && (t.text == "drop" || t.text == "dropDatabase") {
			s.report(databaseDestroy)
		}
	}
}

var sql = lexicon{lineComment: "--", blockComments: true}

func (s *scope) judgeSQL(text string) { s.judgeStatements([]string{text}, false) }

// judgeStatements reads texts that run in one session.
// A transaction that is rolled back is a dry run, but not every database can undo a DROP.
func (s *scope) judgeStatements(texts []string, undoesDrop bool) {
	var inTransaction, pending bool
	for _, text := range texts {
		for _, statement := range s.statementsOf(text) {
			switch drops, empties := dropsData(statement), emptiesTable(statement); {
			case first(statement) == "begin" && len(statement) < 3 && !drops, first(statement) == "start":
				inTransaction = true
			case first(statement) == "rollback" && !slices.Contains(statement, "to"):
				inTransaction, pending = false, false
			case pending && first(statement) == "commit", drops && !undoesDrop, (drops || empties) && !inTransaction:
				s.report(databaseDestroy)
			default:
				pending = pending || drops || empties
			}
		}
	}
	if pending {
		s.report(databaseDestroy)
	}
}

// statementsOf returns the words of each statement that runs, in lower case. A string is one word, unless it is run as a statement.
func (s *scope) statementsOf(text string) (statements [][]string) {
	if !s.spend(parseCost * len(text)) {
		return nil
	}
	var statement []string
	ts := sql.split(strings.ToLower(text))
	for i, t := range append(ts, token{text: ";"}) {
		isCommand := first(statement) == `\` || first(statement) == "." // the client's own, which ends with its line
		switch {
		case t.is(";") || t.is("go") && ts.at(i-1).is("\n") || t.is("\n") && isCommand:
			explained := first(statement) == "explain" && !slices.Contains(statement, "analyze")
			if !explained && !isCommand && !listed("sql-mention", first(statement)) {
				statements = append(statements, statement)
			}
			statement = nil
		case t.is("\n"):
		case t.quote == 0:
			statement = append(statement, t.text)
		default:
			statement = append(statement, "'")
			runs := func(back int) bool { return listed("sql-execute", ts.at(i-back).text) }
			if runs(1) || runs(2) || runs(3) || strings.HasSuffix(strings.TrimSpace(text), `\gexec`) {
				s.nested(0, func() string { s.judgeSQL(t.text + " name"); return "" })
			}
		}
	}
	return statements
}

func dropsData(statement []string) bool {
	for i, word := range statement {
		next := first(statement[i+1:])
		switch {
		case word == "truncate" && next != "" && next != "(" && (i == 0 || next == "table" || listed("sql-block", statement[i-1])),
			word == "drop" && listed("sql-data", next) && first(after(i+2, statement)) != "#",
			word == "drop" && next == "user" && statement[len(statement)-1] == "cascade",
			word == "drop" && first(statement) == "alter" && first(after(1, statement)) == "table" && !listed("sql-no-data", next):
			return true
		}
	}
	return false
}

// emptiesTable reports whether a statement deletes or overwrites every row.
func emptiesTable(statement []string) bool {
	start := slices.IndexFunc(statement, func(word string) bool { return word == "delete" || word == "update" })
	if start < 0 || first(statement) == "create" || first(statement) == "merge" {
		return false
	}
	rest := statement[start+1:]
	switch {
	case first(statement) == "match": // Cypher
		return statement[start] == "delete" && !slices.Contains(statement, "where") && !slices.Contains(statement, "{")
	case statement[start] == "update" && (start > 0 || !slices.Contains(rest, "set")),
		statement[start] == "delete" && first(rest) != "from" && (start > 0 || len(rest) != 1):
		return false
	}
	if i := slices.Index(rest, "where"); i >= 0 {
		return listed("sql-always", strings.Join(rest[i+1:], ""))
	}
	// Unknown text after the table's name may be a condition.
	return !slices.Contains(rest, "limit") && !slices.Contains(rest, "join") && (len(rest) < 3 || rest[len(rest)-1] != unknown)
}
