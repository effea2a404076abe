package ir

import (
	"fmt"
	"slices"
	"strings"
)

// Find returns the program that starts at the function called name, or says why there is none. The name
// may be that of a template's instance which the file does not make. Its namespace and its template
// arguments may be left out where only one function fits.
func (u *Unit) Find(name string) (*Program, error) {
	if entry := u.Func(name); entry != nil {
		return NewProgram(u, entry), nil
	}
	if i := slices.IndexFunc(u.Unread, func(f Unread) bool { return SameName(f.Name, name) }); i >= 0 {
		return nil, u.Unread[i].Err
	}
	names := u.FuncNames()
	fitting := slices.Clone(names)
	for _, f := range u.Unread {
		if !f.Launch {
			fitting = append(fitting, f.Name)
		}
	}
	switch fitting = slices.DeleteFunc(fitting, func(whole string) bool { return !abbreviates(name, whole) }); {
	case len(fitting) == 1:
		return u.Find(fitting[0])
	case len(fitting) > 1:
		return nil, fmt.Errorf("%s has several functions called %s: choose one of %s", u.File, name, strings.Join(fitting, "; "))
	case strings.Contains(name, "<") && u.WithInstance != nil:
		more, err := u.WithInstance(name)
		if err != nil {
			return nil, err
		}
		if more.Func(name) != nil || slices.ContainsFunc(more.Unread, func(f Unread) bool { return f.Name == name }) {
			return more.Find(name)
		}
	}
	if len(names) == 0 && len(u.Unread) == 0 {
		if u.Language == CUDA || u.Language == HIP {
			return nil, fmt.Errorf("%s defines no kernel or device function: mark one __global__, or read code for the host with %%%%c or %%%%cpp", u.File)
		}
		return nil, fmt.Errorf("%s defines no function: put the code in one, as in void f(int n, double A[n]) { ... }", u.File)
	}
	for _, f := range u.Unread {
		names = append(names, f.Name)
	}
	return nil, fmt.Errorf("%s has no function %s: it has %s", u.File, name, strings.Join(names, ", "))
}

// FuncNames returns the names of the user's functions, in order.
func (u *Unit) FuncNames() (names []string) {
	for _, f := range u.Funcs {
		if !f.Library {
			names = append(names, f.Name)
		}
	}
	return names
}

func abbreviates(short, whole string) bool {
	if !strings.Contains(short, "<") && strings.HasSuffix(whole, ">") {
		whole, _, _ = strings.Cut(whole, "<")
	}
	short, whole = strings.ReplaceAll(short, " ", ""), strings.ReplaceAll(whole, " ", "")
	return whole == short || strings.HasSuffix(whole, "::"+short)
}
