"""Programs that `--format pt2` copies beside the steps of a loop. They import only PyTorch."""
