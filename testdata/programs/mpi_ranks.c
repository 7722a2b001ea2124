// An MPI job whose rank 1 has four times the work of rank 0, which waits.
#include <mpi.h>

#include "burn.h"

static KEEP void solve(int rank)
{
	burn(rank ? 0.8 : 0.2);
}

int main(int argc, char **argv)
{
	int rank = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	solve(rank);
	MPI_Barrier(MPI_COMM_WORLD);
	return MPI_Finalize();
}
