C     An ordinary BLAS and LAPACK program, which knows nothing of Hoist.
C     For N x N matrices (N is its argument) it prints the time and the
C     relative residual of each routine, and fails if one is too large.
C     Each routine runs twice and the second run is reported.
      PROGRAM CLASSIC
      IMPLICIT NONE
      DOUBLE PRECISION, ALLOCATABLE :: A(:,:), B(:,:), C(:,:), X(:)
      REAL, ALLOCATABLE :: SA(:,:), SB(:,:), SC(:,:)
      INTEGER, ALLOCATABLE :: IPIV(:)
      DOUBLE PRECISION START, SEPS, DEPS
      INTEGER N, I, J, INFO, PASS
      CHARACTER*20 WORD
      CALL GET_COMMAND_ARGUMENT(1, WORD)
      READ (WORD, *) N
      ALLOCATE (A(N,N), B(N,N), C(N,N), X(N), IPIV(N))
      ALLOCATE (SA(N,N), SB(N,N), SC(N,N))
      CALL RANDOM_INIT(.TRUE., .TRUE.)
      CALL RANDOM_NUMBER(SA)
      CALL RANDOM_NUMBER(SB)
      CALL RANDOM_NUMBER(X)
      SA = SA - 0.5
      SB = SB - 0.5
      B = SB
      SEPS = EPSILON(1.0)
      DEPS = EPSILON(1D0)
      DO 40 PASS = 1, 2
         A = SA
         START = NOW()
         CALL DGEMM('N', 'N', N, N, N, 1D0, A, N, B, N, 0D0, C, N)
         START = NOW() - START
         CALL REPORT('dgemm', MATMUL(C, X), MATMUL(B, X), DEPS)
C
         START = NOW()
         CALL SGEMM('N', 'N', N, N, N, 1.0, SA, N, SB, N, 0.0, SC, N)
         START = NOW() - START
         CALL REPORT('sgemm', MATMUL(DBLE(SC), X), MATMUL(B, X), SEPS)
C
         SC = SA
         START = NOW()
         CALL SGETRF(N, N, SC, N, IPIV, INFO)
         START = NOW() - START
         IF (INFO .NE. 0) STOP 2
         CALL REPORT('sgetrf', LUX(), X, SEPS)
C
         SC = SB
         START = NOW()
         CALL STRMM('L', 'U', 'N', 'N', N, N, 1.0, SA, N, SC, N)
         START = NOW() - START
         DO 30 J = 1, N - 1
            A(J+1:N, J) = 0
   30    CONTINUE
         CALL REPORT('strmm', MATMUL(DBLE(SC), X), MATMUL(B, X), SEPS)
   40 CONTINUE
C
      CONTAINS
C
      DOUBLE PRECISION FUNCTION NOW()
      INTEGER*8 TICKS, RATE
      CALL SYSTEM_CLOCK(TICKS, RATE)
      NOW = DBLE(TICKS) / DBLE(RATE)
      END FUNCTION
C
C     P L U X, from the factors in SC.
      FUNCTION LUX() RESULT(Y)
      DOUBLE PRECISION Y(N)
      Y = 0
      DO 10 J = 1, N
         Y(1:J) = Y(1:J) + SC(1:J, J) * X(J)
   10 CONTINUE
      DO 20 J = N - 1, 1, -1
         Y(J+1:N) = Y(J+1:N) + SC(J+1:N, J) * Y(J)
   20 CONTINUE
      DO 30 I = N, 1, -1
         IF (IPIV(I) .NE. I) Y([I, IPIV(I)]) = Y([IPIV(I), I])
   30 CONTINUE
      END FUNCTION
C
C     GOT should be A times V. START holds the time that was taken.
      SUBROUTINE REPORT(NAME, GOT, V, EPS)
      CHARACTER*(*) NAME
      DOUBLE PRECISION GOT(N), V(N), EPS, RESID
      RESID = NORM2(GOT - MATMUL(A, V)) / (NORM2(A) * NORM2(V))
      IF (PASS .EQ. 2) WRITE (*, 100) NAME, START, RESID
      IF (.NOT. RESID .LE. SQRT(DBLE(N)) * EPS) STOP 1
  100 FORMAT (A6, F10.4, ' s   residual', ES9.1)
      END SUBROUTINE
      END
