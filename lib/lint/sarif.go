package lint

import (
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"loopbook/internal/version"
	"loopbook/lib/lint/internal/rules"
)

// An object is a piece of a SARIF log, which is only ever written.
type object = map[string]any

// WriteSARIF writes the findings as a SARIF 2.1.0 log, for code-scanning services and editors. It
// leaves out those that are suppressed, since GitHub would open alerts for them.
func (r *Report) WriteSARIF(w io.Writer) error {
	descriptors := make([]object, len(rules.All))
	for i, rule := range rules.All {
		descriptors[i] = object{
			"id":                   rule.ID,
			"shortDescription":     object{"text": rule.Summary},
			"fullDescription":      object{"text": rule.Summary + " " + rule.Guide()},
			"help":                 object{"text": rule.Guide() + " See " + rule.ID + " in docs/lint-rules.md."},
			"defaultConfiguration": object{"level": Severity(rule.Severity)},
		}
	}
	results := []object{}
	for _, finding := range r.Findings {
		results = append(results, r.sarifResult(finding))
	}
	return writeIndented(w, object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": "loopbook", "version": version.Describe(), "rules": descriptors}},
			"columnKind": "unicodeCodePoints",
			"results":    results,
			"properties": object{"machine": r.Machine, "kernels": r.Kernels, "summary": r.summary()},
		}},
	})
}

func (r *Report) sarifResult(finding Finding) object {
	column := finding.Column
	if unit := r.units[finding.File]; unit != nil {
		line := unit.Line(finding.pos())
		column = 1 + utf8.RuneCountInString(line[:min(max(column-1, 0), len(line))])
	}
	return object{
		"ruleId":    finding.Rule,
		"ruleIndex": slices.IndexFunc(rules.All, func(rule *rules.Rule) bool { return rule.ID == finding.Rule }),
		"level":     finding.Severity,
		"message":   object{"text": strings.TrimSpace(finding.Message + ". " + finding.Advice)},
		"locations": []object{{"physicalLocation": object{
			"artifactLocation": object{"uri": fileURI(finding.File)},
			"region":           object{"startLine": finding.Line, "startColumn": column},
		}}},
	}
}

// fileURI leaves a relative path relative, which is how services find a file in a checkout.
func fileURI(path string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(path))}
	if filepath.IsAbs(path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
