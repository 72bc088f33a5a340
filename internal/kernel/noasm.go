package kernel

const hasAVX2 = false
