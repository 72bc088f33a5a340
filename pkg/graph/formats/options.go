package formats

import (
	"slices"
	"strconv"
	"strings"
)

// Options settle what a file leaves open. Each field holds the value of the
// flag named beside it, and an empty one means "work it out".
type Options struct {
	Format    string // --format: mtx, edges, csv, tsv, gset, metis, sdpa or npz; for vectors npy, csv or tsv
	Header    string // --header yes|no: whether a table's first line names its columns
	Weights   string // --weights yes|no: whether to read a graph's weights
	Columns   string // --columns SOURCE,TARGET[,WEIGHT]: by header name, or by number from 1; for vectors the coordinates, with ranges such as 2-9
	Delimiter string // --delimiter: comma, semicolon, tab, space, or one ASCII character
	Decimal   string // --decimal point|comma: the decimal mark; the other then groups thousands
	Comments  string // --comments yes|no: whether a table's lines that start with # or % are comments
	IDs       string // --ids names|numbers: whether 7, 07 and 7.0 are three vertices or one
	RowNames  string // --row-names yes|no: whether the first column of vectors holds names
	SkipLines string // --skip-lines N: lines to drop from the top of a text file
}

const (
	yes = "yes"
	no  = "no"

	formatMatrixMarket = "mtx"
	formatEdges        = "edges"
	formatCSV          = "csv"
	formatTSV          = "tsv"
	formatGset         = "gset"
	formatMETIS        = "metis"
	formatSDPA         = "sdpa"
	formatNPZ          = "npz"
	formatNPY          = "npy"
)

var (
	graphFormats = []string{
		formatMatrixMarket, formatEdges, formatCSV, formatTSV, formatGset, formatMETIS, formatSDPA, formatNPZ,
	}
	vectorFormats = []string{formatNPY, formatCSV, formatTSV}

	formatAliases = map[string]string{
		"auto": "", "mm": formatMatrixMarket, "matrixmarket": formatMatrixMarket, "matrix-market": formatMatrixMarket,
		"edgelist": formatEdges, "edge-list": formatEdges, "dat-s": formatSDPA,
	}
	delimiterNames = map[string]byte{"comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "space": ' '}
)

// settings are checked options.
type settings struct {
	Options
	delimiter byte // 0 to detect; a space stands for any run of blanks
	columns   []string
	skip      int
}

func (o Options) check(formats []string) (settings, error) {
	o.Format = strings.ToLower(o.Format)
	if format, ok := formatAliases[o.Format]; ok {
		o.Format = format
	}
	s := settings{Options: o}
	yesNo := []string{yes, no}
	for _, flag := range []struct {
		name, value string
		allowed     []string
	}{
		{"format", o.Format, formats},
		{"header", o.Header, yesNo},
		{"weights", o.Weights, yesNo},
		{"comments", o.Comments, yesNo},
		{"row-names", o.RowNames, yesNo},
		{"decimal", o.Decimal, []string{"point", "comma"}},
		{"ids", o.IDs, []string{"names", "numbers"}},
	} {
		if flag.value != "" && !slices.Contains(flag.allowed, flag.value) {
			return s, faultf(0, "--%s must be %s, not %s", flag.name, strings.Join(flag.allowed, "|"), quote(flag.value))
		}
	}

	switch named, ok := delimiterNames[o.Delimiter]; {
	case ok:
		s.delimiter = named
	case len(o.Delimiter) == 1 && !strings.ContainsAny(o.Delimiter, "\"\r\n\x00.+-0123456789"):
		s.delimiter = o.Delimiter[0]
	case o.Delimiter != "":
		return s, faultf(0, "--delimiter must be comma, semicolon, tab, space or one character, not %s", quote(o.Delimiter))
	case o.Format == formatTSV:
		s.delimiter = '\t'
	}
	if o.Columns != "" {
		s.columns = strings.Split(o.Columns, ",")
		if slices.Contains(formats, formatEdges) && (len(s.columns) < 2 || len(s.columns) > 3) {
			return s, faultf(0, "--columns must be SOURCE,TARGET or SOURCE,TARGET,WEIGHT, not %s", quote(o.Columns))
		}
	}
	if o.SkipLines != "" {
		var err error
		if s.skip, err = strconv.Atoi(o.SkipLines); err != nil || s.skip < 0 {
			return s, faultf(0, "--skip-lines must be a count, not %s", quote(o.SkipLines))
		}
	}
	return s, nil
}
