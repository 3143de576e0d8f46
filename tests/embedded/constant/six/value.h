#define VALUE 6
