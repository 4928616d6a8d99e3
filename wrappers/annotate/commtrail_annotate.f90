! Annotations for a trace, as <commtrail/annotate.h> describes them. Trailing blanks of a name are dropped.
module commtrail_annotate
    use, intrinsic :: iso_c_binding, only: c_double, c_int, c_int64_t
    implicit none
    private :: c_double, c_int, c_int64_t

    interface
        subroutine commtrail_region_begin(name)
            character(*), intent(in) :: name
        end subroutine
        subroutine commtrail_region_end()
        end subroutine
        subroutine commtrail_value(name, value)
            import :: c_int64_t
            character(*), intent(in) :: name
            integer(c_int64_t), intent(in) :: value
        end subroutine
        subroutine commtrail_counter(name, value)
            import :: c_double
            character(*), intent(in) :: name
            real(c_double), intent(in) :: value
        end subroutine
        subroutine commtrail_mark(name)
            character(*), intent(in) :: name
        end subroutine
        subroutine commtrail_name_tag(tag, name)
            import :: c_int
            integer(c_int), intent(in) :: tag
            character(*), intent(in) :: name
        end subroutine
    end interface
end module
