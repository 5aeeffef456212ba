// Package textfile reads text files that users supply. It handles byte-order marks, UTF-16 and all common line endings,
// and it limits how much memory a file or one of its records can use.
package textfile
