// The kernels that both gcc and dbg compile. Each works on memory that
// host.c has prepared, and returns a checksum.
#ifndef KERNEL
#define KERNEL(name) long dbg_##name(struct input *in)
#endif

enum { N = 1 << 14, SIDE = 64 };

struct node { struct node *left, *right; long key; };

struct input {
  struct node *list, *tree;
  unsigned char *text; // N bytes, then a NUL
  int *numbers, *work; // N each
  double *a, *b, *c;   // SIDE * SIDE each
};

KERNEL(list_walk) {
  long sum = 0;
  for (struct node *n = in->list; n; n = n->right)
    if (n->key & 1) sum += n->key;
  return sum;
}

KERNEL(tree_search) {
  long found = 0;
  for (int i = 0; i < N; i++) {
    long key = in->numbers[i] % N;
    struct node *n = in->tree;
    while (n && n->key != key) n = key < n->key ? n->left : n->right;
    found += n != 0;
  }
  return found;
}

KERNEL(hash_table) {
  int *table = in->work;
  long probes = 0;
  for (int i = 0; i < N; i++) table[i] = 0;
  for (int i = 0; i < N / 2; i++) {
    unsigned long h = 14695981039346656037ul;
    for (int k = 0; k < 6; k++) h = (h ^ in->text[i + k]) * 1099511628211ul;
    unsigned slot = (h >> 32) % N;
    for (; table[slot]; probes++) slot = (slot + 1) % N;
    table[slot] = i + 1;
  }
  return probes;
}

KERNEL(string_scan) {
  long words = 0, lines = 0;
  int inside = 0;
  for (const unsigned char *p = in->text; *p; p++) {
    if (*p == '\n') lines++;
    if (*p == ' ' || *p == '\n') inside = 0;
    else if (!inside) inside = 1, words++;
  }
  return words * N + lines;
}

static void quicksort(int *v, int low, int high) {
  while (low < high) {
    int pivot = v[low + (high - low) / 2], i = low, j = high;
    while (i <= j) {
      while (v[i] < pivot) i++;
      while (v[j] > pivot) j--;
      if (i <= j) {
        int t = v[i];
        v[i++] = v[j], v[j--] = t;
      }
    }
    quicksort(v, low, j);
    low = i;
  }
}

KERNEL(sort) {
  for (int i = 0; i < N; i++) in->work[i] = in->numbers[i];
  quicksort(in->work, 0, N - 1);
  return in->work[N / 3];
}

KERNEL(matrix_product) {
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) {
      double sum = 0;
      for (int k = 0; k < SIDE; k++) sum += in->a[i * SIDE + k] * in->b[k * SIDE + j];
      in->c[i * SIDE + j] = sum;
    }
  return in->c[SIDE * SIDE / 3];
}

KERNEL(mandelbrot) {
  long steps = 0;
  for (int y = 0; y < 32; y++)
    for (int x = 0; x < 32; x++) {
      double cr = x / 12.0 - 2, ci = y / 16.0 - 1, re = 0, im = 0;
      for (int n = 0; n < 200 && re * re + im * im < 4; n++, steps++) {
        double t = re * re - im * im + cr;
        im = 2 * re * im + ci, re = t;
      }
    }
  return steps;
}

KERNEL(filtered_sum) {
  long sum = 0;
  for (int i = 0; i < N; i++)
    if (in->numbers[i] > 1 << 29) sum += in->numbers[i] ^ 5;
  return sum;
}

KERNEL(crc32) {
  unsigned crc = -1;
  for (int i = 0; i < N; i++) {
    crc ^= in->text[i];
    for (int bit = 0; bit < 8; bit++) crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
  }
  return crc;
}

KERNEL(interpreter) {
  unsigned long stack[4] = {1, 2, 3, 4}, top = 0;
  for (int round = 0; round < 64; round++)
    for (int pc = 0; pc < 256; pc++) {
      unsigned long *cell = &stack[pc & 3];
      switch (in->numbers[pc] & 7) {
      case 0: top += *cell; break;
      case 1: top -= pc; break;
      case 2: *cell = top; break;
      case 3: top *= 3; break;
      case 4: top ^= top >> 7; break;
      case 5: top = top / 10 + *cell; break;
      case 6: *cell += 1; break;
      }
    }
  return top;
}

static long queens(int n, unsigned columns, unsigned left, unsigned right) {
  long ways = !n;
  for (unsigned open = ~(columns | left | right) & 0x1ff; open; open &= open - 1) {
    unsigned bit = open & -open;
    ways += queens(n - 1, columns | bit, (left | bit) << 1, (right | bit) >> 1);
  }
  return ways;
}

KERNEL(recursion) { return queens(9 + (in->numbers[0] < 0), 0, 0, 0); }

KERNEL(edit_distance) {
  enum { LENGTH = 256 };
  int *row = in->work;
  for (int j = 0; j <= LENGTH; j++) row[j] = j;
  for (int i = 1; i <= LENGTH; i++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= LENGTH; j++) {
      int best = diagonal + (in->text[i] != in->text[LENGTH + j]);
      diagonal = row[j];
      if (diagonal + 1 < best) best = diagonal + 1;
      if (row[j - 1] + 1 < best) best = row[j - 1] + 1;
      row[j] = best;
    }
  }
  return row[LENGTH];
}
