package formats

const maxTitleLines = 20

func readAnyGraph(in *input, _ string, set settings, out *sink) (*Graph, error) {
	l, err := openText(in, set.skip)
	if err != nil {
		return nil, err
	}
	return readMatrixMarket(l, out)
}
