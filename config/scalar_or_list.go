package config

import "reflect"

// ScalarOrList is a [Scalar] that may also be written as a list, such as one rate for all nodes or a list of classes of nodes.
type ScalarOrList interface {
	Scalar
	// GetList returns a pointer to the slice that the list is decoded into. The scalar form applies while that is empty.
	GetList() any
}

// findList returns the list of an addressable value, and whether the value is a [ScalarOrList].
func findList(value reflect.Value) (list reflect.Value, ok bool) {
	alternatives, ok := assertPointer[ScalarOrList](value)
	if !ok {
		return reflect.Value{}, false
	}
	return getPointee(alternatives.GetList()), true
}
