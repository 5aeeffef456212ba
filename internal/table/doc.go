// Package table reads the tables that users supply. docs/tables.md lists the accepted forms.
//
// There are two entry points:
//
//   - [Schema.ReadFile] streams the records of a file with named columns: delimited text below a header row, or JSON objects.
//   - [Parse] splits text into rows, for a caller that determines the layout itself, as for an edge list or a matrix.
//     [ReadText] returns that text.
//
// Cells are text. A [NumberFormat] interprets the decimal commas and thousands separators of a column or a file.
// Titles and comments never affect the meaning of a value.
package table
