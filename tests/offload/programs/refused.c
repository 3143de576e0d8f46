/* Each nest is refused at the line, and for the cause, that a comment gives. */
#include <errno.h>
#include <math.h>

struct point {
    float x;
};

float unknown(float value);
float bias;
int counter;

static float biased(float value)
{
    return value + bias;
}

static int factorial(int n)
{
    return n > 0 ? n * factorial(n - 1) : 1;
}

float dependences(int n, float *a, float b[][8], const int *index)
{
    float sum = 0;
#pragma streamocl kernel
    for (int i = 1; i < n; i++)
        a[i] = a[i - 1]; // carries a dependence through 'a'
#pragma streamocl kernel
    for (int i = 1; i < n; i++)
        for (int j = 1; j < 8; j++)
            b[i][j] = b[i - 1][j] + b[i][j - 1]; // carries a dependence through 'b'
#pragma streamocl kernel
    for (int i = 0; i < n; i++)
        a[i] = sum += a[i]; // carries a dependence through 'sum'
#pragma streamocl kernel data(a[0 : n])
    for (int i = 0; i < n; i++)
        a[index[i]] = 1; // may carry a dependence through 'a'
#pragma streamocl kernel
    for (int i = 0; i < n; i++) { // a break may end the loop
        if (a[i] < 0)
            break;
        a[i] = 1;
    }
#pragma streamocl kernel
    for (int i = 0; i < n; i++) {
        if (a[i] < 0)
            return 0; // a return may end the loop
        a[i] = 1;
    }
#pragma streamocl kernel
    for (int i = 1; i < n; i *= 2) // cannot be counted
        a[i] = 1;
    return sum;
}

void ranges(int n, float *a, const float *b, const int *index, float **rows)
{
#pragma streamocl kernel
    for (int i = 0; i < n; i++)
        a[i] = b[index[i]]; // the range of 'b' cannot be derived
#pragma streamocl kernel
    for (int i = 0; i < n; i++)
        if (index[i])
            a[i] = 0; // the range of 'a' cannot be derived
#pragma streamocl kernel
    for (int i = 0; i < n; i++) // it holds pointers to its rows
        a[i] = rows[i][0];
#pragma streamocl kernel
    for (unsigned char i = 250; i != 4; i++) // wraps around
        a[i] = 0;
}

int calls(int n, float *a)
{
#pragma streamocl kernel
    for (int i = 0; i < n; i++)
        a[i] = unknown(a[i]); // the call to 'unknown' is unknown
#pragma streamocl kernel
    for (int i = 0; i < n; i++)
        a[i] = biased(a[i]); // the global variable 'bias'
#pragma streamocl kernel
    for (int i = 0; i < n; i++)
        a[i] = (float)factorial(i); // recursive
#pragma streamocl kernel
    for (int i = 0; i < n; i++)
        a[i] = logf(a[i]); // would not set errno
    return errno;
}

void types(int n, float *a, const long double *wide, volatile float *port, const struct point *p)
{
#pragma streamocl kernel
    for (int i = 0; i < n; i++)
        a[i] = (float)wide[i]; // long double
#pragma streamocl kernel
    for (int i = 0; i < n; i++)
        a[i] = (float)(a[i] * 0.1L); // only integers, float and double
#pragma streamocl kernel
    for (int i = 0; i < n; i++)
        port[i] = 0; // volatile
#pragma streamocl kernel
    for (int i = 0; i < n; i++)
        a[i] = p[i].x; // a member of a structure
}

float scalars(int n, float *a)
{
    float last = 0;
    float seen = 0;
#pragma streamocl kernel
    for (counter = 0; counter < n; counter++) // other code may see
        a[counter] = 0;
    for (int t = 0; t < 2; t++) {
        seen += last;
#pragma streamocl kernel
        for (int i = 0; i < n; i++) { // leaves in 'last' may be used afterwards
            last = a[i];
            a[i] = last * 2;
        }
    }
#pragma streamocl kernel // must be followed by a loop
    return seen;
}

void threads(int n, float *a)
{
#pragma omp for
#pragma streamocl kernel
    for (int i = 0; i < n; i++) // hands its iterations to other threads
        a[i] += 1;
#pragma streamocl kernel
    for (int i = 0; i < n; i++) { // has no meaning in a kernel
#pragma omp atomic
        a[i] += 1;
    }
}
