// Package widget shows controls and a piece of HTML through the Jupyter widgets protocol, version 2.1.
//
// Each widget is a comm. Its first message holds the state of a model that the front end knows, and later ones hold
// what either side has changed. A front end that connects later, as after a reload, asks for the whole state.
package widget

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"loopbook/internal/cell"
)

type state = map[string]any

// A Panel is a column of controls with HTML below them.
type Panel struct {
	frontend cell.Frontend

	mu        sync.Mutex // guards positions, and the states of the models
	positions []int
	models    []*model
	html, box *model
}

type model struct {
	comm  cell.Comm
	state state
}

func (m *model) reference() string { return "IPY_MODEL_" + m.comm.ID() }

// New opens the widgets of a panel. When the user moves a control, it calls moved as a [cell.Receiver] is called.
func New(frontend cell.Frontend, controls []cell.Control, html string, moved func(ctx context.Context, positions []int)) *Panel {
	p := &Panel{frontend: frontend, positions: cell.Starts(controls)}
	style := p.open("DescriptionStyle", state{"description_width": "9em", "_view_name": "StyleView", "_view_module": "@jupyter-widgets/base"}, nil)
	layout := p.open("Layout", state{"width": "34em", "max_width": "98%", "_model_module": "@jupyter-widgets/base", "_view_module": "@jupyter-widgets/base"}, nil)
	var children []string
	for i, control := range controls {
		name, initial := "Checkbox", state{"value": control.Start == 1}
		if control.Kind != cell.CheckBox {
			name = map[cell.ControlKind]string{cell.Slider: "SelectionSlider", cell.Menu: "Dropdown"}[control.Kind]
			initial = state{"_options_labels": distinct(control.Labels), "index": control.Start}
		}
		maps.Copy(initial, state{"description": control.Name, "style": style.reference(), "layout": layout.reference()})
		children = append(children, p.open(name, initial, func(ctx context.Context, m *model, to change) {
			if positions := p.move(m, i, len(control.Labels), to); positions != nil {
				moved(ctx, positions)
			}
		}).reference())
	}
	p.html = p.open("HTML", state{"value": html}, nil)
	p.box = p.open("VBox", state{"children": append(children, p.html.reference())}, nil)
	return p
}

// distinct pads labels that repeat, since a menu finds a value by its label.
func distinct(labels []string) []string {
	padded, seen := make([]string, len(labels)), map[string]int{}
	for i, label := range labels {
		padded[i] = label + strings.Repeat("\u200b", seen[label])
		seen[label]++
	}
	return padded
}

// A change is the part of a state that the user can change.
type change struct {
	Index *int
	Value *bool
}

func (p *Panel) open(name string, own state, changed func(context.Context, *model, change)) *model {
	const module, version = "@jupyter-widgets/controls", "2.0.0"
	m := &model{state: state{
		"_model_name": name + "Model", "_model_module": module, "_model_module_version": version,
		"_view_name": name + "View", "_view_module": module, "_view_module_version": version,
	}}
	maps.Copy(m.state, own)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.models = append(p.models, m)
	m.comm = p.frontend.OpenComm("jupyter.widget", state{"state": m.state, "buffer_paths": []any{}}, state{"version": "2.1.0"},
		func(ctx context.Context, data json.RawMessage) {
			var message struct {
				Method string
				State  change
			}
			switch err := json.Unmarshal(data, &message); {
			case err != nil: // it is about something that no widget here has
			case message.Method == "request_state":
				p.update(m, nil)
			case message.Method == "update" && changed != nil:
				changed(ctx, m, message.State)
			}
		})
	return m
}

// move records a change to a control, and returns all the positions, or nil if there is no such position.
func (p *Panel) move(m *model, control, count int, to change) []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch _, isCheckBox := m.state["value"]; {
	case isCheckBox && to.Value != nil:
		m.state["value"], p.positions[control] = *to.Value, map[bool]int{true: 1}[*to.Value]
	case !isCheckBox && to.Index != nil && *to.Index >= 0 && *to.Index < count:
		m.state["index"], p.positions[control] = *to.Index, *to.Index
	default:
		return nil
	}
	return slices.Clone(p.positions)
}

// update changes a model's state, and sends the change. Without one it sends the whole state.
func (p *Panel) update(m *model, changed state) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if maps.Copy(m.state, changed); changed == nil {
		changed = m.state
	}
	m.comm.Send(state{"method": "update", "state": changed, "buffer_paths": []any{}})
}

// SetHTML replaces what is below the controls.
func (p *Panel) SetHTML(html string) { p.update(p.html, state{"value": html}) }

// Display returns the output that shows the panel, or else text.
func (p *Panel) Display(text string) cell.Display {
	return cell.Display{Data: cell.Bundle{
		"application/vnd.jupyter.widget-view+json": state{"model_id": p.box.comm.ID(), "version_major": 2, "version_minor": 0},
		"text/plain": text,
	}}
}

// Close removes the panel from the notebook.
func (p *Panel) Close() {
	for _, m := range slices.Backward(p.models) {
		m.comm.Close()
	}
}
