package rt

import (
	"hash/maphash"
	"reflect"
	"sync"
	"sync/atomic"
	"unicode/utf8"
	"unsafe"
)

// A mapGuard makes the map operations of cells take turns once a cell has started a goroutine, because Go answers
// concurrent use of a map by killing the process.
type mapGuard struct {
	enabled atomic.Bool
	shared  bool // the same, for lowered code to read
	locks   [64]sync.Mutex
}

var mapSeed = maphash.MakeSeed()

func (g *mapGuard) enable() {
	raise(&g.shared)
	g.enabled.Store(true)
}

// MapsShared returns the flag that says that lowered code must leave maps to the operations.
func (m *Machine) MapsShared() *bool { return &m.maps.shared }

// lock locks a map, if need be, and returns what unlock takes.
func (g *mapGuard) lock(m reflect.Value) *sync.Mutex { return g.lockAt(m.UnsafePointer()) }

func (g *mapGuard) lockAt(m unsafe.Pointer) *sync.Mutex {
	if !g.enabled.Load() {
		return nil
	}
	lock := &g.locks[maphash.Comparable(mapSeed, uintptr(m))%uint64(len(g.locks))]
	lock.Lock()
	return lock
}

// WithMap calls use when it is its turn to use the map at an address.
func (m *Machine) WithMap(address unsafe.Pointer, use func()) {
	defer unlock(m.maps.lockAt(address))
	use()
}

func unlock(lock *sync.Mutex) {
	if lock != nil {
		lock.Unlock()
	}
}

// MakeMap returns the operation () → map. A size hint would only let a slip of the finger exhaust the memory.
func MakeMap(t reflect.Type) Op {
	return func([]reflect.Value) []reflect.Value { return values(reflect.MakeMap(t)) }
}

// Lookup returns the operation (map, key) → value, with ok as a second result if asked for.
func (m *Machine) Lookup(commaOK bool) Op {
	return func(args []reflect.Value) []reflect.Value {
		defer unlock(m.maps.lock(args[0]))
		if value := args[0].MapIndex(args[1]); value.IsValid() {
			return withOK(value, true, commaOK)
		}
		return withOK(reflect.Zero(args[0].Type().Elem()), false, commaOK)
	}
}

// Update (map, key, value) sets an entry.
func (m *Machine) Update(args []reflect.Value) []reflect.Value {
	defer unlock(m.maps.lock(args[0]))
	args[0].SetMapIndex(args[1], args[2])
	return nil
}

// Delete (map, key) is the built-in delete.
func (m *Machine) Delete(args []reflect.Value) []reflect.Value {
	return m.Update(values(args[0], args[1], reflect.Value{}))
}

// Clear (map or slice) is the built-in clear.
func (m *Machine) Clear(args []reflect.Value) []reflect.Value {
	defer unlock(m.maps.lock(args[0]))
	args[0].Clear()
	return nil
}

// An Iterator is the state of a range loop over a map or a string.
type Iterator struct {
	over    reflect.Value
	entries *reflect.MapIter
	offset  int
}

// Range (map or string) → iterator starts a range loop.
func Range(args []reflect.Value) []reflect.Value {
	iterator := &Iterator{over: args[0]}
	if args[0].Kind() == reflect.Map {
		iterator.entries = args[0].MapRange()
	}
	return values(reflect.ValueOf(iterator))
}

// NextEntry (iterator) → ok, key, value advances over a map.
func (m *Machine) NextEntry(args []reflect.Value) []reflect.Value {
	it := (*Iterator)(args[0].UnsafePointer())
	defer unlock(m.maps.lock(it.over))
	if !it.entries.Next() {
		return values(reflect.ValueOf(false), reflect.Zero(it.over.Type().Key()), reflect.Zero(it.over.Type().Elem()))
	}
	return values(reflect.ValueOf(true), it.entries.Key(), it.entries.Value())
}

// NextRune (iterator) → ok, offset, rune advances over a string.
func NextRune(args []reflect.Value) []reflect.Value {
	it := (*Iterator)(args[0].UnsafePointer())
	offset := it.offset
	r, size := utf8.DecodeRuneInString(it.over.String()[offset:])
	it.offset += size
	return values(reflect.ValueOf(size > 0), reflect.ValueOf(offset), reflect.ValueOf(r))
}
