package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/raw"
	"github.com/geospec/geospec/pkg/linalg"
	workerv1 "github.com/geospec/geospec/proto/geospec/worker/v1"
)

// An operation travels as its struct's name and then its fields in order. A number or a
// truth value takes a little-endian word of 8 bytes, and a list follows its length. Fields
// have no tags, so changing an operation's operands calls for a new [engine.Numerics].

const wordBytes = 8

// EncodeBatch returns the message for operations, of which the first has the given number.
func EncodeBatch(first uint64, ops []linalg.Op) *workerv1.Batch {
	const usualBytes = 128
	return &workerv1.Batch{First: first, Ops: Map(ops, func(op linalg.Op) []byte { return AppendOp(make([]byte, 0, usualBytes), op) })}
}

// AppendOp appends the encoding of an operation.
func AppendOp(data []byte, op linalg.Op) []byte {
	operands := reflect.ValueOf(op).Elem()
	return appendValue(protowire.AppendString(data, operands.Type().Name()), operands)
}

func appendValue(data []byte, v reflect.Value) []byte {
	var word uint64
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			data = appendValue(data, v.Field(i))
		}
		return data
	case v.Kind() == reflect.Slice:
		data = binary.LittleEndian.AppendUint64(data, uint64(v.Len()))
		if values, is := reflect.TypeAssert[[]float64](v); is {
			return append(data, raw.Bytes(values)...)
		}
		for i := range v.Len() {
			data = appendValue(data, v.Index(i))
		}
		return data
	case v.CanFloat():
		word = math.Float64bits(v.Float())
	case v.CanInt():
		word = uint64(v.Int())
	case v.CanUint():
		word = v.Uint()
	case v.Bool():
		word = 1
	}
	return binary.LittleEndian.AppendUint64(data, word)
}

// DecodeBatch returns the operations of a batch.
func DecodeBatch(batch *workerv1.Batch) (ops []linalg.Op, err error) {
	ops = make([]linalg.Op, len(batch.GetOps()))
	for i, data := range batch.GetOps() {
		name, size := protowire.ConsumeString(data)
		if ops[i], err = engine.NewOp(name); err != nil {
			return nil, err
		}
		if rest, err := readValue(data[size:], reflect.ValueOf(ops[i]).Elem()); err != nil || len(rest) > 0 {
			return nil, fmt.Errorf("%s has other operands in this version", name)
		}
	}
	return ops, nil
}

var errShort = errors.New("the operands end too soon")

func readValue(data []byte, v reflect.Value) (rest []byte, err error) {
	if v.Kind() == reflect.Struct {
		for i := 0; i < v.NumField() && err == nil; i++ {
			data, err = readValue(data, v.Field(i))
		}
		return data, err
	}
	if len(data) < wordBytes {
		return nil, errShort
	}
	word, data := binary.LittleEndian.Uint64(data), data[wordBytes:]
	switch {
	case v.Kind() == reflect.Slice:
		if word > uint64(len(data)/wordBytes) {
			return nil, errShort
		}
		v.Grow(int(word))
		v.SetLen(int(word))
		if values, is := reflect.TypeAssert[[]float64](v); is {
			return data[copy(raw.Bytes(values), data):], nil
		}
		for i := 0; i < v.Len() && err == nil; i++ {
			data, err = readValue(data, v.Index(i))
		}
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(word))
	case v.CanInt():
		v.SetInt(int64(word))
	case v.CanUint():
		v.SetUint(word)
	default:
		v.SetBool(word != 0)
	}
	return data, err
}
