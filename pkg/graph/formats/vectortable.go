package formats

func readVectorTable(l *lineReader, _ settings, _ func([]float32, int) error) (*Vectors, error) {
	return nil, faultf(l.line+1, "the file is not a .npy array")
}
