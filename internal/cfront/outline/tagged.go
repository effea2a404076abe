package outline

import "strings"

// tagged passes over a struct, class, union or enum, and notes the names that it declares.
func (t *Text) tagged(d *Declaration, i int) int {
	isEnum, scoped := t.At(i) == "enum", false
	if i++; isEnum && t.CPlusPlus && (t.At(i) == "class" || t.At(i) == "struct") {
		i, scoped = i+1, true
	}
	var parts Declaration
	tag, i := t.QualifiedName(&parts, t.AfterAttributes(i), "")
	for t.IsName(i) && t.At(i) != "final" && tag == strings.ToUpper(tag) && t.CPlusPlus && (t.At(i+1) == "{" && t.At(i+2) != "}" || t.At(i+1) == ":") && len(tag) > 3 && t.Contains(i, t.After(i+1), ";") {
		tag, i = t.QualifiedName(&parts, i, "") // the first was a macro of a missing header
	}
	if t.At(i) == "final" {
		i++
	}
	if t.At(i) == ":" && (t.CPlusPlus || isEnum) {
		for t.At(i) != "{" && t.At(i) != ";" && !t.Closes(i) {
			if i = t.After(i); t.At(i) == "<" {
				i = t.AfterAngles(i)
			}
		}
	}
	if t.At(i) != "{" && t.At(i) != ";" {
		return i
	}
	if tag != "" && !d.Friend {
		d.Names = append(d.Names, TagPrefix+tag)
		d.Name, d.Qualified, d.Owner, d.Specialized = parts.Name, parts.Qualified, parts.Owner, parts.Specialized
	}
	if t.At(i) == ";" {
		return i
	}
	d.Body, d.Unnamed = i, tag == "" && !isEnum
	if isEnum && !scoped {
		t.enumerators(d, i)
	} else if !t.CPlusPlus {
		t.nestedTags(d, i)
	}
	return t.After(i)
}

func (t *Text) enumerators(d *Declaration, open int) {
	for i := open + 1; t.IsName(i); i++ {
		d.Names = append(d.Names, t.At(i))
		if i = t.ElementEnd(i, false, func(int) bool { return true }); t.At(i) != "," {
			break
		}
	}
}

// nestedTags notes the types within a struct of C, which belong to the scope around it.
func (t *Text) nestedTags(d *Declaration, open int) {
	for i := open + 1; i < t.Partner(open); i++ {
		if word := t.At(i); word == "struct" || word == "union" || word == "enum" {
			body := t.AfterAttributes(i + 1)
			if t.IsName(body) && t.At(body+1) == "{" {
				d.Names = append(d.Names, TagPrefix+t.At(body))
				body++
			}
			if word == "enum" && t.At(body) == "{" {
				t.enumerators(d, body)
			}
		}
	}
}
