// Package portable implements mathematical functions that return the same bits on every processor, for values that can reach a trace.
//
// The functions of package math return different bits with and without fused multiply-add (FMA). The functions here use only
// operations whose results IEEE 754 defines exactly, and they round each product with an explicit conversion, which prevents
// the compiler from fusing it with an addition. Callers must do the same: write float64(a*b) + c.
//
// The results are accurate to about 1e-15. math.Sqrt, math.Floor, math.Abs and math.Round are already exactly defined,
// and need no replacement.
package portable
